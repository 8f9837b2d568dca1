"""What the robot and the people do in one episode."""

import math
from collections.abc import Mapping
from operator import is_

from cobot_test.core.arrays import Array
from cobot_test.world.people.body import Behaviour, Pose
from cobot_test.world.robots.work import Progress, Work
from cobot_test.world.scene.solid import Opening
from cobot_test.world.workplace import Staging


class Task:
    """`part` names the prop that the robot carries. It is there only while it is carried, unless
    `lying` gives it a place. The task ends when everyone has left, or after so many `cycles`.
    """

    def __init__(
        self,
        work: Work,
        people: Mapping[str, Behaviour],
        doors: Mapping[str, Opening],
        part: str = "",
        lying: Mapping[str, Array] | None = None,
        cycles: float = math.inf,
    ) -> None:
        self.work, self.people, self._cycles = work, people, cycles
        self._doors, self._part, self._lying = doors, part, lying or {}
        self._poses: list[Pose | None] = []
        self._progress: Progress | None = None
        self._staging = Staging({}, {})

    def staging(self, time: float) -> Staging:
        poses = [person.pose(time) for person in self.people.values()]
        now, then = self.work.progress, self._progress
        same = then and now.carrying == then.carrying and now.openings == then.openings
        if not (same and all(map(is_, poses, self._poses))):
            self._staging = self._staged(poses, now, bool(same))
            self._poses, self._progress = poses, now
        return self._staging

    def ended_by(self, time: float) -> str:
        if self._cycles < math.inf and self.work.progress.cycles >= self._cycles - 1e-9:
            return "programme"
        gone = self.people and all(person.gone(time) for person in self.people.values())
        return "person" if gone else ""

    def _staged(self, poses: list[Pose | None], progress: Progress, same_doors: bool) -> Staging:
        people = {name: pose for name, pose in zip(self.people, poses, strict=True) if pose}
        placed = dict(self._lying)
        for name, door in self._doors.items():
            share = progress.openings.get(name, 0.0)
            placed[name] = self._staging.poses[name] if same_doors else door.pose(share)
        for pose in people.values():
            placed.update(pose.props)
        carried = self._part if progress.carrying else ""
        placed.pop(carried, None)
        return Staging(people, placed, carried)
