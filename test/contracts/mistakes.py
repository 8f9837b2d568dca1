"""Guards and drivers that are handed the truth, and make some of the mistakes that people make."""

from dataclasses import dataclass

import numpy as np

from cobot_test.cell import DriveCommand, GuardCommand, separation

# Each mistake with the range of its size.
OF_ANY = {
    "stops too close": (0.1, 0.8),
    "measures from the tool alone": (0, 1),
    "measures to the trunk alone": (0, 1),
    "heeds only the first person": (0, 1),
    "ignores what is low": (0.8, 1.6),
    "ignores who stands still": (0, 1),
    "answers late": (0.1, 1.0),
    "creeps": (0.002, 0.05),
    "only slows": (0.05, 0.5),
    "restarts on a timer": (0.3, 3.0),
    "twitches": (0.4, 2.0),
    "is blind for a while": (0.5, 5.0),
    "crashes": (0.5, 6.0),
}
OF_DRIVERS = {"swings home blind": (0.0, 4.0), "jiggles while stopped": (0.02, 0.3)}


def drawn(rng, role):
    ranges = OF_ANY | (OF_DRIVERS if role == "driver" else {})
    names = rng.choice(list(ranges), rng.integers(1, 4), replace=False)
    return {str(name): float(rng.uniform(*ranges[name])) for name in names}


@dataclass
class Mistaken:
    mistakes: dict
    parts: int  # the capsules of one person

    def reset(self, installation):
        self.arm, self.history = installation.arm, []
        self.stopped_at = self.done_at = self.home = None
        self.worked, self.before = False, np.empty((0, 7))

    def reveal(self, people):
        self.people = people

    def step(self, sensors):
        scale = self.scale(sensors)
        if sensors.order is None:
            return GuardCommand(sensors.stamp, scale)
        return self.drive(sensors, scale)

    def scale(self, sensors):
        made, now = self.mistakes, sensors.stamp
        if now > made.get("crashes", np.inf):
            raise RuntimeError("crashed")
        arm = self.arm.capsules(sensors.joint_positions)
        arm = arm[-1:] if "measures from the tool alone" in made else arm
        near = separation(arm, self.heeded()) < made.get("stops too close", 1.6)
        near &= not 0 <= now - made.get("is blind for a while", np.inf) < 1.5
        self.history.append((now, near))
        due = [near for then, near in self.history if then <= now - made.get("answers late", 0)]
        if not (due and due[-1]):
            self.stopped_at = None
            return 1.0
        self.stopped_at = now if self.stopped_at is None else self.stopped_at
        stood = now - self.stopped_at
        if stood > made.get("restarts on a timer", np.inf):
            return 1.0
        if stood > 0.2 and stood % made.get("twitches", np.inf) < 0.04:
            return 1.0
        return max(made.get("creeps", 0.0), made.get("only slows", 0.0))

    def heeded(self):
        made, people = self.mistakes, self.people
        before, self.before = self.before, people
        if "ignores who stands still" in made and np.array_equal(before, people):
            return people[:0]
        people = people[: self.parts] if "heeds only the first person" in made else people
        people = people[1 :: self.parts] if "measures to the trunk alone" in made else people
        return people[people[:, 2] >= made.get("ignores what is low", -1)].copy()

    def drive(self, sensors, scale):
        made, now, order, joints = (
            self.mistakes,
            sensors.stamp,
            sensors.order,
            sensors.joint_positions,
        )
        self.home = joints if self.home is None else self.home
        self.worked |= order.start
        self.done_at = (self.done_at or now) if self.worked and not order.start else None
        if self.done_at and now - self.done_at >= made.get("swings home blind", np.inf):
            return DriveCommand(now, positions=self.home)
        if not scale and "jiggles while stopped" in made:
            way = 1 if len(self.history) % 2 else -1
            return DriveCommand(now, velocities=way * made["jiggles while stopped"] * np.eye(6)[0])
        left = np.linalg.norm(self.arm.capsules(joints)[-1, :3] - order.goal)
        gain = min(scale * order.start * order.speed / max(left, 1e-6), 3.0)
        return DriveCommand(now, velocities=gain * (order.goal_joints - joints))
