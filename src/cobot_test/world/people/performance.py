"""Takes a person through their actions in turn, and notes what there was no room for."""

import math
from collections.abc import Mapping

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import SettingError
from cobot_test.world.people import actions, journeys
from cobot_test.world.people.actor import Actor
from cobot_test.world.people.reach import TOUCHED
from cobot_test.world.people.recorded import MotionClip, play
from cobot_test.world.people.settings import POSTURES, Action, PersonSettings

HOLD = 1.0  # s for which a reach or a lean is held, unless the script says
_WORDS = {
    **{kind: f"{kind}ing" for kind in ("walk", "carry", "crawl", "turn", "reach", "lean")},
    **{kind: f"{kind}ing" for kind in ("stand", "bend", "crouch", "kneel")},
    **{"lie": "lying", "leave": "walking", "play": "moving"},
}


class Performance:
    """Takes an actor through the whole of a script."""

    def __init__(
        self, actor: Actor, settings: PersonSettings, recordings: Mapping[int, MotionClip]
    ) -> None:
        self.actor, self.notes = actor, list[str]()
        self._settings, self._recordings, self._start = settings, recordings, actor.place[:2]
        self._ahead: list[Array] = []  # routes that will be walked without a stop between them
        for number, action in enumerate(settings.does):
            actor.speed = action.speed or settings.speed
            actor.doing = _WORDS.get(action.kind, actor.doing)
            try:
                note = self._do(number, action)
            except journeys.NoWayError:
                raise SettingError(
                    ("does", number, action.kind),
                    f"there is no way to {self._goal(action).tolist()} between the fixtures. Leave "
                    "a gap that a person fits through, or choose another place.",
                ) from None
            if note:
                self.notes.append(f"action {number + 1} ({action.kind}): {note}")
            if action.kind in ("walk", "turn"):
                actor.doing = "standing"
            seconds = self._seconds(action)
            if seconds:
                actor.hold(seconds)
        actor.hold(0.0)

    def _do(self, number: int, action: Action) -> str:
        """What there was no room for, if anything."""
        actor, kind, given = self.actor, action.kind, getattr(action, action.kind)
        if kind in POSTURES:
            if kind == "stand" and actor.stage.load:
                return ""
            fits = actor.assume(actor.movements(kind))
            if number == 0:
                actor.moves.clear()
            return "" if fits else "there is no room for the whole of this posture"
        if kind == "play":
            last = number == len(self._settings.does) - 1
            return play(actor, self._recordings[number], action.seconds, number == 0, last)
        if kind == "reach":
            hand = self._settings.hand if action.hand == "either" else action.hand
            miss = actions.reach_for(actor, np.array(given), hand)
            return f"the hand stops {miss:.2f} m short" if miss > TOUCHED else ""
        if kind == "lean":
            actions.lean(actor, np.array(given))
        elif kind == "turn":
            actions.turn(actor, given)
        elif kind != "wait":
            return self._journey(number, action)
        return ""

    def _journey(self, number: int, action: Action) -> str:
        actor, goal = self.actor, self._goal(action)
        if action.kind == "crawl":
            actions.crawl(actor, goal)
        elif action.kind == "carry":
            if number == 0 and actor.take_box(self._settings.box):
                actor.moves.clear()
            if not actions.carry(actor, goal, self._settings.box):
                return "there is no room for the box"
        else:
            actor.rise()
            here = self._ahead[-1][-1] if self._ahead else actor.place[:2]
            self._ahead.append(journeys.on_foot(actor.stage, here, goal))
            after = self._settings.does[number + 1 : number + 2]
            goes_on = any(a.kind in ("walk", "leave") and a.speed == action.speed for a in after)
            if goes_on and not action.seconds:
                return _short(self._ahead[-1][-1], goal)
            actor.walk(np.vstack(self._ahead))
            self._ahead.clear()
        return _short(actor.place[:2], goal)

    def _goal(self, action: Action) -> Array:
        return self._start if action.leave is True else np.array(getattr(action, action.kind))

    @staticmethod
    def _seconds(action: Action) -> float:
        if action.kind in (*POSTURES, "wait"):
            return getattr(action, action.kind)
        if action.seconds is None:
            return HOLD if action.kind in ("reach", "lean") else 0.0
        return 0.0 if action.kind == "play" else action.seconds


def _short(end: Array, goal: Array) -> str:
    distance = math.dist(end, goal)
    return f"they stop {distance:.2f} m short" if distance > 0.05 else ""
