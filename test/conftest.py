import signal
import subprocess
import sys
import textwrap

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in the test's folder, and checks its exit status."""

    def run(*arguments, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "cobot_test", *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def function_campaign(tmp_path):
    """Writes a module that defines ``evaluate``, and a campaign file for it."""

    def write(code, features="x: {min: 0, max: 1}", subject=""):
        (tmp_path / "subject.py").write_text(textwrap.dedent(code))
        path = tmp_path / "campaign.yaml"
        path.write_text(
            f"features:\n{textwrap.indent(textwrap.dedent(features), '  ')}\n"
            f"subject:\n  kind: function\n  call: subject:evaluate\n  {subject}\n"
        )
        return path

    return write
