"""What it costs to add one test to a long campaign, as shares of what its run cost.

The subject is a function that takes no time, so the run is as cheap as one can be. It exits with 1
if the resume takes a fifth of the run's processor time or more, or more memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SUBJECT = """\
from cobot_test import Outcome

def evaluate(s):
    measures = {f"measure_{n}": (s["x"] + n * s["y"]) % 1 for n in range(6)}
    return Outcome.from_margin(abs(s["x"] - 0.7) + s["y"] * s["z"] - 0.1, measures=measures)
"""
CAMPAIGN = """\
features: {x: {min: 0, max: 1}, y: {min: 0, max: 1}, z: {min: 0, max: 1}}
subject: {kind: function, call: "bowl:evaluate"}
"""
MOST_TIME = 0.2


def cost(folder: str, strategy: str, budget: int) -> dict[str, float]:
    """Processor seconds of the command and its worker, and the peak memory of the larger."""
    flags = ["--strategy", strategy, "--budget", str(budget), "--workers", "1", "--no-report"]
    command = [sys.executable, "-m", "cobot_test", "run", "campaign.yaml", *flags]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the run failed")
    seconds = usage.ru_utime + usage.ru_stime
    return {"seconds": round(seconds, 1), "megabytes": round(usage.ru_maxrss / 1024)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=40_000)
    parser.add_argument("--strategy", default="discover")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bowl.py").write_text(SUBJECT)
        Path(folder, "campaign.yaml").write_text(CAMPAIGN)
        run, resume = (cost(folder, arguments.strategy, arguments.tests + more) for more in (0, 1))
    shares = {key: round(resume[key] / run[key], 3) for key in run}
    print(json.dumps({"run": run, "resume": resume, "shares": shares}, indent=2))
    sys.exit(shares["seconds"] >= MOST_TIME or shares["megabytes"] > 1)


if __name__ == "__main__":
    main()
