"""The README's install, beside the old packages that Ubuntu 24.04 and apt's colcon bring."""

import os
import shutil
import subprocess
import sys
import sysconfig

from doc_pages import ROOT, blocks

OLD = ("coverage==7.4.4", "numpy==1.26.4")
STEPS = ("python3 -m venv --system-site-packages", "pip install")


def test_the_readme_s_install_runs_a_campaign_beside_old_coverage_and_numpy(ros, tmp_path):
    """The user's site folder stands for the system's: such a virtual environment sees both.

    It also offers this environment's other libraries, so that pip need not fetch them again.
    """
    system = tmp_path / "system"
    site = sysconfig.get_path("purelib", "posix_user", {"userbase": str(system)})
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target", site, *OLD],
        check=True,
    )
    with open(f"{site}/others.pth", "w") as file:  # noqa: PTH123
        print(sysconfig.get_path("purelib"), file=file)
    unwanted = shutil.ignore_patterns(
        ".*", "build", "docs", "install", "results", "test", "__pycache__"
    )
    shutil.copytree(ROOT, tmp_path / "src" / "cobot_test", ignore=unwanted)
    lines = "".join(blocks("README.md", "sh")).splitlines()
    first = next(i for i, line in enumerate(lines) if STEPS[0] in line)
    steps = [line for line in lines[first : first + 3] if any(step in line for step in STEPS)]
    script = [
        "python3 -c 'import coverage, numpy; print(coverage.__version__, numpy.__version__)'",
        *(step.partition("&& colcon")[0] for step in steps),
        "cobot-test run pick_and_place --budget 1 --workers 1 --no-report --out out",
    ]
    path = os.pathsep.join([f"{sys.base_prefix}/bin", os.defpath])
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    environment |= {"PATH": path, "PYTHONUSERBASE": str(system), "PIP_NO_COMPILE": "0"}
    done = subprocess.run(
        ["bash", "-ec", "\n".join(script)],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=1500,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("7.4.4 1.26.4")
    assert ",error," not in (tmp_path / "out" / "results.csv").read_text()
