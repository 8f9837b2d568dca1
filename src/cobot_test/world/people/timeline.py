"""A person's movements one after another, and their pose at any time."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import shapely

from cobot_test.core.arrays import Array
from cobot_test.world.people.body import Pose
from cobot_test.world.people.skeleton import CHEST, PELVIS, Skeleton
from cobot_test.world.people.stance import between, capsules_of
from cobot_test.world.poses import compose
from cobot_test.world.scene.solid import Solid


class Move(NamedTuple):
    """Bones at each of some times from 0, or one set that is held until the last time.

    `box` is the pose of what they carry, in the chest's frame.
    """

    doing: str
    times: Array
    bones: Array
    box: Array | None = None


class Script:
    """The ``Behaviour`` of a person who follows their settings.

    Attributes:
        notes: where an action fell short for want of room, with the action's number from 1.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        moves: Sequence[Move],
        enters: float,
        leaves: bool,
        props: tuple[Solid, ...],
        notes: tuple[str, ...],
    ) -> None:
        """The last move is a held one. They keep it for ever, unless they leave."""
        self._skeleton, self._moves, self._leaves = skeleton, moves, leaves
        self._starts = list(accumulate((float(m.times[-1]) for m in moves[:-1]), initial=enters))
        self.props, self.notes, self.duration = props, notes, self._starts[-1]
        self._held: list[Pose | None] = []
        for before, move in zip([None, *moves], moves, strict=False):
            if len(move.bones) > 1:
                self._held.append(None)
            elif before and len(before.bones) == 1 and before.box is move.box:
                self._held.append(self._held[-1])
            else:
                self._held.append(self._posed(move.bones[0], move.box))

    @cached_property
    def route(self) -> Array:
        points = np.vstack([move.bones[:, PELVIS, :2, 3] for move in self._moves])
        line = shapely.LineString(np.vstack([points, points[-1:]]))
        return shapely.get_coordinates(line.simplify(0.03, preserve_topology=False))

    def gone(self, time: float) -> bool:
        return self._leaves and time >= self.duration

    def doing(self, time: float) -> str:
        index = bisect_right(self._starts, time) - 1
        return "" if index < 0 or self.gone(time) else self._moves[index].doing

    def pose(self, time: float) -> Pose | None:
        index = bisect_right(self._starts, time) - 1
        if index < 0 or self.gone(time):
            return None
        if held := self._held[index]:
            return held
        _, times, bones, box = self._moves[index]
        time -= self._starts[index]
        row = min(int(times.searchsorted(time, "right")), len(times) - 1)
        share = (time - times[row - 1]) / (times[row] - times[row - 1])
        return self._posed(between(bones[row - 1], bones[row], share, self._skeleton.offsets), box)

    def _posed(self, bones: Array, box: Array | None) -> Pose:
        capsules = capsules_of(bones[None], self._skeleton.sizes)[0]
        if box is None:
            return Pose(capsules, bones)
        return Pose(capsules, bones, {self.props[0].name: compose(bones[CHEST], box)})
