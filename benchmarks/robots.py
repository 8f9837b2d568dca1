"""Makers' robots, each with a programme within its reach, under ideal perception.

python benchmarks/robots.py                     the arms of example-robot-data
python benchmarks/robots.py ROBOT [ROBOT ...]   each a file, or the keys of `subject.robot` in YAML:
    '{file: ur.urdf.xacro, arguments: {name: ur, ur_type: ur20}}'

No scenario may fail or end in an error. The exit status says whether one did.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

import cobot_test
from cobot_test.core.errors import CobotTestError
from cobot_test.subjects.cell.robot_settings import RobotSettings
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.robots.kinematics import Kinematics

SCENARIOS, PEDESTAL = 40, 0.8
EXAMPLES = [
    {"file": f"package://example-robot-data/robots/{file}", "tip": tip}
    for file, tip in (
        ("ur_description/urdf/ur10_robot.urdf", "tool0"),
        ("panda_description/urdf/panda.urdf", "panda_hand_tcp"),
        ("xarm_description/urdf/xarm7.urdf", None),
        ("kinova_description/robots/kinova.urdf", "j2s6s200_end_effector"),
        ("baxter_description/urdf/baxter.urdf", "left_gripper"),
    )
]


def campaign(keys):
    """It carries a part along straight lines and swings back, while someone walks up to it."""
    keys = {"position": [0, 0, PEDESTAL], **keys}
    settings, files = RobotSettings(**keys), UserFiles.beside()
    robot = settings.mounted(settings.load(files))
    arm = Kinematics(robot)
    postures = np.random.default_rng(0).uniform(
        *np.clip([arm.lower, arm.upper], -np.pi, np.pi), (2000, len(robot.joints))
    )
    foot = arm.frames(postures[0])[1, :, 3]
    reach = max(np.hypot(*(arm.tool(joints)[:2, 3] - foot[:2])) for joints in postures)

    def place(forward, left, up):
        return (foot + reach * np.array([forward, left, up])).round(3).tolist()

    above, there = place(0.5, 0.2, 0.15), place(0.5, -0.2, 0.15)
    steps = [
        {"at": above, "speed": 0.5},
        {"at": place(0.5, 0.2, 0.05)},
        {"grip": 0.3},
        {"at": above, "blend": 0.03},
        {"at": there, "speed": 0.8},
        {"release": 0.3},
    ]
    lines = RobotSettings(**keys, programme=steps).plan(robot, {}, files)
    aside = np.clip(lines.path[0] + 0.3, arm.lower, arm.upper)
    steps += [{"joints": aside.tolist(), "speed": 0.8}, {"wait": 0.5}]
    far = float(foot[0] + reach + 4)
    does = [
        {"walk": [there[0] + 0.8, there[1]]},
        {"reach": there, "seconds": 1},
        {"crouch": 1},
        "leave",
    ]
    return {
        "version": 1,
        "name": "robots",
        "features": {
            "robot.phase": {"min": 0.0, "max": 1.0},
            "people.operator.speed": {"min": 0.5, "max": 1.6},
            "people.operator.start.y": {"min": -4.0, "max": 4.0},
            "people.operator.enters": {"min": 0.0, "max": 3.0},
        },
        "subject": {
            "kind": "cell",
            "max_seconds": 20,
            "shipped_fixtures": False,
            "fixtures": {"floor": {"size": [30, 30, 0.1]}},
            "robot": {**keys, "programme": steps},
            "people": {"operator": {"start": [far, 0], "does": does}},
            "sensors": {"floor": {"kind": "scanner", "position": [far, 5, 0.3], "rate": 20}},
            "system": {"perception": "ideal"},
        },
        "search": {"strategy": "random", "budget": SCENARIOS},
    }


def main(given):
    robots = [YAML(typ="safe").load(text) if "{" in text else {"file": text} for text in given]
    wrong = 0
    print("| Robot | Verdicts | Smallest margin |\n|---|---|---|")
    for keys in robots or EXAMPLES:
        name = " ".join([Path(keys["file"]).name, *map(str, keys.get("arguments", {}).values())])
        try:
            with tempfile.TemporaryDirectory() as out:
                table = cobot_test.run(campaign(keys), out=out, workers=1, report=False).table
        except CobotTestError as error:
            wrong += 1
            print(f"| {name} | {error} | |", flush=True)
            continue
        wrong += (~table.verdict.isin(["pass", "false_fail"])).sum()
        counts = ", ".join(f"{n} {verdict}" for verdict, n in table.verdict.value_counts().items())
        print(f"| {name} | {counts} | {table.margin.min():.2f} m |", flush=True)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
