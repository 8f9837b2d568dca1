"""What people's motion costs, and how fast their bodies advance.

    python benchmarks/motion.py

The costs are CPU time, beside that of one distance from the person to an arm of eight capsules.
"""

import time

import numpy as np

from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.geometry import separation
from cobot_test.world.people.script import enact
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.scene.solid import Block

GREY = (0.5, 0.5, 0.5)
FIXTURES = (
    Block("bench", (0.7, 0, 0.4), (0.6, 1.2, 0.8), GREY).solid(),
    Block("cabinet", (2.7, 0.1, 0.9), (0.5, 0.9, 1.8), GREY).solid(),
)
DOES = [{"walk": [1.4, 0]}, {"reach": [0.8, 0, 0.9]}, {"crouch": 3}, {"bend": 2}, "leave"]


def script(does, fixtures=(), **keys):
    settings = PersonSettings(start=(4, 0), does=does, body="capsules", **keys)
    return enact("operator", settings, fixtures, UserFiles.beside())[1]


def cost(call, arguments):
    call(arguments[0])
    start = time.process_time()
    for argument in arguments[1:]:
        call(argument)
    return (time.process_time() - start) / (len(arguments) - 1)


def main():
    planning = cost(lambda speed: script(DOES, FIXTURES, speed=speed), np.linspace(0.8, 1.6, 40))
    person = script(DOES, FIXTURES)
    posing = cost(person.pose, np.linspace(0, 3, 20_000).tolist())
    body, arm = person.pose(1).capsules, np.random.default_rng(0).random((8, 7)) * 0.5
    distance = cost(lambda _: separation(arm, body), range(20_000))
    print(f"a script of five actions: {planning * 1e3:.1f} ms")
    print(f"a pose: {posing * 1e6:.1f} µs, or {posing / distance:.1f} distances")
    print("speed, fastest part (m/s), lead of the body's front over a steady 2 m/s (m)")
    for speed in (0.8, 1.2, 1.6):
        fastest = lead = 0.0
        for height in (1.5, 1.75, 2.0):
            for goal in (7.0, 9.3, 10.0):
                walker = script([{"walk": [goal, 0]}], speed=speed, height=height)
                times = np.arange(0, walker.duration, 0.005)
                capsules = np.array([walker.pose(t).capsules for t in times])
                steps = np.diff(capsules[..., :6], axis=0).reshape(-1, 3)
                fastest = max(fastest, np.linalg.norm(steps, axis=1).max() / 0.005)
                front = (capsules[..., [0, 3]].max(axis=-1) + capsules[..., 6]).max(axis=1)
                ahead = front - 2.0 * times
                lead = max(lead, (ahead - np.minimum.accumulate(ahead)).max())
        print(f"{speed}, {fastest:.1f}, {lead:.2f}")


if __name__ == "__main__":
    main()
