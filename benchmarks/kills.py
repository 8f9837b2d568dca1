"""SIGKILL and Ctrl-C at random moments. Linux only.

After each kill the folder must open and hold every test that was reported as recorded, and no
process of the run may be left. Each campaign is killed several times and then finished; its files
must equal those of a run that was left alone. After Ctrl-C the command must end with status 130
and say how to resume. The exit status is 1 if any of that fails.
"""

import argparse
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

from cobot_test.workflows import run as api

MARK = "COBOT_TEST_KILLS"
SECONDS_TO_END = 10.0
KILLS_PER_CAMPAIGN = 5
BRAKING = Path(__file__).parents[1] / "examples" / "function" / "campaign.yaml"
CASES = {
    "function": {"campaign": BRAKING, "budget": 400, "report": False},
    "report": {"campaign": BRAKING, "budget": 100, "report": True},
    "cell": {"campaign": "pick_and_place", "budget": 24, "report": False},
}
STRATEGIES = {"function": ("ga", "random", "sa"), "report": ("random",), "cell": ("random",)}


def marked(mark: str) -> list[int]:
    """The living processes that have inherited a run's mark."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"{MARK}={mark}".encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def start(out: Path, options: dict, mark: str) -> tuple[int, int]:
    """A run in a fork, which has nothing left to import, and a pipe with its counts of tests."""
    reading, writing = os.pipe()
    if pid := os.fork():
        os.close(writing)
        return pid, reading
    status = 1
    try:
        os.environ[MARK] = mark
        api.run(out=out, on_progress=lambda p: os.write(writing, b"%d\n" % p.done), **options)
        status = 0
    except BaseException:  # noqa: BLE001 - the fork must never return to the caller
        traceback.print_exc()
    os._exit(status)


def kill_once(out: Path, options: dict, after: int, delay: float) -> tuple[bool, int, list[int]]:
    """Kills `delay` seconds after test number `after`, or after the start if that is negative.

    It returns whether the run was still going, the tests that it had reported, and who is left.
    """
    mark = uuid.uuid4().hex
    pid, pipe = start(out, options, mark)
    reported = 0
    with os.fdopen(pipe) as counts:
        try:
            while after >= 0 and (line := counts.readline()) and (reported := int(line)) < after:
                pass
            time.sleep(delay)
        finally:
            os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        reported = max([reported, *map(int, counts)])
    if status > 0:
        sys.exit(f"the run into {out} broke")
    deadline = time.monotonic() + SECONDS_TO_END
    while (left := marked(mark)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return status < 0, reported, left


def content(folder: Path) -> tuple:
    summary = json.loads((folder / "summary.json").read_text())
    names = sorted(path.name for path in folder.iterdir())
    return (folder / "results.csv").read_bytes(), {**summary, "created": None}, names


def measure(case: str, kills: int, workers: int, rng: random.Random, scratch: Path) -> Counter:
    found = Counter(kills=0, campaigns=0, lost=0, orphans=0, unequal=0)
    whole = {}
    for number, strategy in enumerate(itertools.cycle(STRATEGIES[case])):
        if found["kills"] >= kills:
            break
        options = {**CASES[case], "strategy": strategy, "workers": workers}
        if strategy not in whole:
            began = time.monotonic()
            results = api.run(out=scratch / f"{case}-{strategy}", **{**options, "workers": 1})
            whole[strategy] = results, time.monotonic() - began
        expected, seconds = whole[strategy]
        out, budget = scratch / f"{case}-{number}", options["budget"]
        for after in sorted(
            rng.choice([-1, budget, *rng.sample(range(budget), 4)])
            for _ in range(min(KILLS_PER_CAMPAIGN, kills - found["kills"]))
        ):
            delay = rng.uniform(0, 0.1 if after < 0 else 0.003)
            if options["report"]:  # among its experiments and files
                after, delay = budget, rng.uniform(0, seconds / KILLS_PER_CAMPAIGN)
            killed, reported, left = kill_once(out, options, after, delay)
            # A run that is killed before it has a database has recorded nothing.
            rows = api.load(out).rows if reported or (out / "campaign.db").exists() else []
            same = [row for row in rows if row.outcome == expected.rows[row.id].outcome]
            found.update(kills=killed, lost=max(reported, len(rows)) - len(same), orphans=len(left))
        api.run(out=out, **options)
        found.update(campaigns=1, unequal=content(out) != content(expected.folder))
    return found


def interrupt(campaign: object, out: Path, rng: random.Random) -> float:
    """The seconds that the real command takes to end after Ctrl-C."""
    mark = uuid.uuid4().hex
    command = [sys.executable, "-m", "cobot_test", "run", str(campaign), "--out", str(out)]
    with subprocess.Popen(
        [*command, "--budget=100000", "--workers=2"],
        env={**os.environ, MARK: mark},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while (line := process.stderr.readline()) and " tests: " not in line:
            pass
        time.sleep(rng.uniform(0, 8))
        process.send_signal(signal.SIGINT)
        began = time.monotonic()
        said = process.stderr.read()  # it closes once the workers too are gone
    if process.returncode != 130 or "to resume" not in said or marked(mark):
        sys.exit(f"after Ctrl-C: status {process.returncode}, {marked(mark)} left, and: {said}")
    return round(time.monotonic() - began, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for case, kills in (("function", 86), ("report", 8), ("cell", 6)):
        parser.add_argument(f"--{case}", type=int, default=kills, metavar="KILLS")
    parser.add_argument("--interrupts", type=int, default=6)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            if kills := getattr(given, case):
                rng = random.Random(given.seed)
                found = measure(case, kills, given.workers, rng, Path(scratch))
                print(json.dumps({"case": case, **found}), flush=True)
                failed |= any(found[key] for key in ("lost", "orphans", "unequal"))
        rng, campaigns = random.Random(given.seed), itertools.cycle([BRAKING, "pick_and_place"])
        outs = [Path(scratch, f"interrupted-{number}") for number in range(given.interrupts)]
        if seconds := [interrupt(next(campaigns), out, rng) for out in outs]:
            print(json.dumps({"case": "ctrl-c", "seconds": seconds}))
    sys.exit(failed)


if __name__ == "__main__":
    main()
