"""docs/tutorial.md, run as it is written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from junitparser import JUnitXml

from cobot_test.gates.suite_file import load_suite

ROOT = Path(__file__).parents[1]
NEXT = "--- next command ---"


def test_find_then_check_fails_then_fix_then_check_passes(tmp_path):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    steps = [step.splitlines() for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]]
    shutil.copytree(ROOT / "examples/tutorial", tmp_path / "examples/tutorial")
    script = [f'cobot-test() {{ {shlex.quote(sys.executable)} -m cobot_test "$@"; }}']
    for command, *_ in steps:  # the marker must leave $? as the command set it
        script += [command, f"status=$?; echo {NEXT} $status; (exit $status)"]
    cores = sorted(os.sched_getaffinity(0))  # on one, each command starts a single worker
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=1800,
        preexec_fn=lambda: os.sched_setaffinity(0, {cores[os.getpid() % len(cores)]}),
    )
    assert "Traceback" not in done.stderr
    results = re.findall(rf"(.*?){NEXT} (\d+)\n", done.stdout, re.DOTALL)
    failing = []
    for (command, *shown), (printed, status) in zip(steps, results, strict=True):
        failing += [command] * (status != "0")
        if command == "echo $?":
            assert printed.split() == shown
        for line in shown:  # figures may differ between processors, and a rule's words with them
            if not line.startswith(" ") and line != "...":
                assert re.sub(r"\d+", "N", line) in re.sub(r"\d+", "N", printed), done.stderr
    assert failing == ["cobot-test check found --junit check.xml"]

    folder = tmp_path / "results/tutorial"
    junit = JUnitXml.fromfile(str(folder / "check.xml"))
    assert (junit.failures, junit.errors) == (0, 0)
    assert junit.tests > 10
    assert "The check passed." in (folder / "found/report.html").read_text()
    assert (
        load_suite(folder / "lighting.suite.yaml").plan.campaign.subject.system.perception == "cnn"
    )
