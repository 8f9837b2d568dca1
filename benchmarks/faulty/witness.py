"""Proves that each faulty campaign of a folder is unsafe, without a search.

    python benchmarks/faulty/witness.py FOLDER [--only NAME ...]

An entry of ``expected.yaml`` may have a `witness`: the robot's `phase`, and scripted `people` who
replace the roaming ones. The campaign must fail with it. The campaign that the entry names as
`sound` must withstand it. The exit status is 1 unless every entry is proven so.
"""

import argparse
from contextlib import closing
from pathlib import Path

from cobot_test.campaign.plan import load_plan
from cobot_test.core.outcome import Verdict
from cobot_test.execution.executor import Job, execute
from cobot_test.formats.yaml_file import read_yaml


def play(file, witness):
    phase = {"min": 0, "max": 1, "nominal": witness["phase"]}
    overrides = {"subject.people": witness["people"], "features": {"robot.phase": phase}}
    plan = load_plan(file, overrides)
    scenario = plan.campaign.nominal
    with closing(plan.campaign.subject.build(plan.user_files)) as subject:
        return execute(subject, Job(0, scenario, scenario.seed(0))).outcome


def told(outcome):
    detail = f"{outcome.margin:+.2f} m" if outcome.verdict.judged else outcome.reason
    return f"{outcome.verdict} ({detail})"


def prove(folder, name, entry):
    """Whether the witness holds, and a line that says what happened."""
    if "witness" not in entry:
        return False, "no witness"
    faulty = play(folder / f"{name}.yaml", entry["witness"])
    # A guard that crashes fails too, but not by the mistake that the entry describes.
    proven, line = faulty.verdict is Verdict.FAIL and not faulty.reason, told(faulty)
    if "sound" in entry:
        sound = play(folder / f"{entry['sound']}.yaml", entry["witness"])
        proven &= sound.verdict in (Verdict.PASS, Verdict.FALSE_FAIL)
        line += f", and {entry['sound']}: {told(sound)}"
    return proven, line


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the campaigns to run")
    args = parser.parse_args()
    expected = read_yaml(args.folder / "expected.yaml").data
    if not set(names := args.only or expected) <= set(expected):
        parser.error(f"choose campaigns among: {', '.join(expected)}")
    count = 0
    for name in names:
        proven, line = prove(args.folder, name, expected[name])
        count += proven
        print(f"{name:<22} {'proven' if proven else 'NOT PROVEN'}: {line}", flush=True)
    print(f"{count} of {len(names)} faulty campaigns are proven unsafe.")
    raise SystemExit(0 if count == len(names) else 1)


if __name__ == "__main__":
    main()
