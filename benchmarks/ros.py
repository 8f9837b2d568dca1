"""Ticks a second with the two-node example over ROS, against the same logic in one process.

    source .venv-ros/activate && python benchmarks/ros.py SSD.tflite [SECONDS]

The cell is machine_tending with two cameras of 640×480. The target is 60%. On a busy machine only
the CPU time means anything; it counts the nodes' too.
"""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from cobot_test.campaign.plan import load_plan

CAMPAIGN = Path(__file__).parents[1] / "examples/ros/tending/campaign.yaml"
TARGET = 0.6


def cpu_seconds():
    """Of this process and of all that it has started."""
    lines = subprocess.check_output(["ps", "-eo", "pid=,ppid="], text=True).splitlines()
    parents, family = dict(map(str.split, lines)), [str(os.getpid())]
    for pid in family:
        family += [child for child, parent in parents.items() if parent == pid]
    stats = (Path("/proc", pid, "stat") for pid in family)
    fields = [stat.read_text().rpartition(")")[2].split() for stat in stats if stat.exists()]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def rates(overrides, seconds):
    plan = load_plan(CAMPAIGN, overrides | {"subject.max_seconds": seconds})
    spec, scenario = plan.campaign.subject, plan.campaign.nominal
    with closing(spec.build(plan.user_files)) as cell:
        cell.run(scenario, 0)  # starts the nodes, and loads what is compiled
        began = time.monotonic(), cpu_seconds()
        outcome = cell.run(scenario, 0)
        spent = time.monotonic() - began[0], cpu_seconds() - began[1]
    assert outcome.verdict.judged, outcome.reason
    return [outcome.measures["sim_seconds"] / spec.step / each for each in spent]


def main(model, seconds=10):
    model = str(Path(model).resolve())
    nodes = ["python3", "together.py", "detector.py", "separation.py"]
    stack = {"subject.system.command": [*nodes, "--ros-args", "-p", f"model:={model}"]}
    python = {
        "kind": "python",
        "call": "in_process:Guard",
        "mode": "ssm",
        "options": {"model": model},
    }
    here, over_ros = (rates(o, float(seconds)) for o in ({"subject.system": python}, stack))
    for clock, one, other in zip(("wall", "CPU"), here, over_ros, strict=True):
        print(f"{clock} ticks/s: {one:.1f} in process, {other:.1f} over ROS, {other / one:.0%}")
    return over_ros[0] / here[0] < TARGET


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
