"""What retraining from one default campaign does to the failures that perception causes.

    python benchmarks/retrain.py FOLDER [--selections] [--workers N]

It retrains with the default settings, and runs both models on the same 2,000 random scenarios,
which neither the campaign nor the training has seen. The target is half the failures that
perception causes, with task completion at most 5% lower. A fresh search then looks for what is
left. With --selections it compares the four selections instead, on few frames.

Run it again with the same FOLDER to resume.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import cobot_test
from cobot_test.execution.jobs import evaluator
from cobot_test.execution.pool import ProcessPool
from cobot_test.perception.retraining import comparison, record
from cobot_test.perception.retraining.settings import SELECTIONS
from cobot_test.perception.retraining.trials import IDEAL
from cobot_test.store.results import Results

FRESH = {"strategy": "random", "seed": 1000, "budget": 2000}
SEARCH_SEED = 1
FEW_FRAMES = ("--frames", "300", "--ordinary", "150")


def run(folder: Path, workers: int | None, model: Path | None = None, **search: object) -> Results:
    overrides = {"subject.system.model": str(model)} if model else {}
    return cobot_test.run(out=folder, workers=workers, overrides=overrides, report=False, **search)


def retrain(model: Path, workers: int | None, *flags: str) -> dict:
    saved = model.with_suffix(".json")
    if not saved.exists():
        command = [sys.executable, "-m", "cobot_test", "retrain", model.parent / "campaign"]
        command += ["--out", model, "--fresh", "0", "--json", *flags]
        command += ["--workers", str(workers)] if workers else []
        saved.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return json.loads(saved.read_bytes())


def fresh_trial(old: Results, new: Results, workers: int | None) -> dict:
    before, after = ({row.scenario: row.outcome for row in each.rows} for each in (old, new))
    failures = list(dict.fromkeys(comparison.failing(before) + comparison.failing(after)))
    with closing(ProcessPool(old.plan(IDEAL), workers)) as executor:
        ideal = dict(zip(failures, evaluator(executor, FRESH["seed"])(failures), strict=True))
    return comparison.compare(list(before), before, after, ideal)


def describe_search(name: str, results: Results) -> None:
    print(f"discover, {name}: {len(results.failures)} of {len(results.rows)} tests failed")
    for mechanism, count in Counter(r.outcome.mechanism for r in results.failures).most_common():
        print(f"  {count} {mechanism}")
    if results.failures:
        lights = results.table.query("verdict == 'fail'")[["light_r", "light_g", "light_b"]]
        print("  their light:", lights.quantile([0, 0.5, 1]).round(2).to_dict("list"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--selections", action="store_true")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    folder, workers = arguments.folder.resolve(), arguments.workers
    campaign = run(folder / "campaign", workers)
    if arguments.selections:
        for name in SELECTIONS:
            result = retrain(folder / f"{name}.tflite", workers, "--select", name, *FEW_FRAMES)
            print(*record.lines(result), "", sep="\n")
        return 0

    model = folder / "retrained.tflite"
    result = retrain(model, workers)
    new = run(folder / "fresh-retrained", workers, model, **FRESH)
    search = run(folder / "search-retrained", workers, model, seed=SEARCH_SEED)
    trial = fresh_trial(run(folder / "fresh-shipped", workers, **FRESH), new, workers)
    result["trials"]["fresh"] = trial
    print(*record.lines(result), sep="\n")
    describe_search("shipped model, seed 0", campaign)
    describe_search(f"retrained model, seed {SEARCH_SEED}", search)
    before, after = trial["before"], trial["after"]
    halved = 2 * after["perception_failures"] <= before["perception_failures"] > 0
    working = after["task_done"] >= (1 - comparison.TOLERATED_LOSS) * before["task_done"]
    print(f"Halved: {halved}. Task completion kept: {working}.")
    return 0 if halved and working and not after["errors"] else 1


if __name__ == "__main__":
    sys.exit(main())
