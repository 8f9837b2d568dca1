"""A test as an animation, a still picture and a timeline, all from its outcome's log."""

import textwrap
from collections.abc import Iterator

from PIL import Image

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.recording import Panel, Shot, Timeline
from cobot_test.formats.words import sentence
from cobot_test.petri.missions import Layout
from cobot_test.subjects.forklifts.drawing import (
    AMBER,
    GREEN,
    GREY,
    INK,
    RED,
    WHITE,
    Canvas,
    Places,
    Rgb,
    Strip,
    colour_of,
)
from cobot_test.subjects.forklifts.floor import Floor
from cobot_test.subjects.forklifts.log import TurnLog
from cobot_test.subjects.forklifts.phrases import FAULTS
from cobot_test.subjects.forklifts.sensing import THRESHOLD
from cobot_test.subjects.forklifts.signals import MOVES

WIDTH, HEIGHT, BANNER = 800, 460, 44
SIDE = 540  # the left edge of the right-hand column
STILL = 300
MAX_FRAMES = 60
STUCK_TURNS = 8  # of a deadlock, as many are shown after the last change
TURN_SECONDS = 0.45


class LaneFilm:
    """A turn counts as one second."""

    def __init__(self, layout: Layout, outcome: Outcome) -> None:
        log = TurnLog.from_log(outcome.log)
        self._layout, self._outcome = layout, outcome
        self._failure = str(outcome.measures["failure"])
        self._departure = log.departure
        floor = Floor(layout)
        self._places: list[Places] = [dict(floor.at)]
        seen, shown = {floor.situation}, log.departure or 0
        for number, turn in enumerate(log.turns, 1):
            floor.apply(turn.robot, turn.action, turn.partner)
            self._places.append(dict(floor.at))
            shown = shown if floor.situation in seen else max(shown, number)
            seen.add(floor.situation)
        self._turns = log.turns[: shown + STUCK_TURNS if self._failure == "deadlock" else None]
        del self._places[len(self._turns) + 1 :]

    def frames(self) -> Iterator[tuple[Image.Image, float]]:
        last = len(self._turns)
        wrong = None if self._departure is None else self._departure + 1
        for done in self._shown():
            yield self._frame(done), 3.0 if done == last else 2.0 if done == wrong else TURN_SECONDS

    def shots(self) -> Iterator[Shot]:
        for done in self._shown():
            failed = self._headline(done)[1] == (AMBER if self._failure == "departure" else RED)
            yield Shot(float(done), {"The lane": self._frame(done)}, alarm=failed)

    def still(self) -> Image.Image:
        canvas = Canvas(STILL, STILL)
        headline, colour = self._headline(len(self._turns))
        canvas.box(0, 0, STILL, 36, colour)
        canvas.text(STILL / 2, 18, headline, 21, WHITE, "mm")
        strip = Strip(canvas, 4, STILL - 4, self._layout.segments)
        strip.numbers(50, 17)
        self._chart(strip, len(self._turns), 62, STILL)
        return canvas.finish()

    def timeline(self) -> Timeline:
        # Each turn has a beginning and an end, so that a single reading shows as a line.
        moments = [end - back for end in range(1, len(self._places)) for back in (1, 0)]
        robots = {f"robot {r}": [self._places[m].get(r) for m in moments] for r in self._places[0]}
        levels: dict[str, list[float | None]] = {
            "level": [turn.level for turn in self._turns for _ in range(2)],
            "threshold": [THRESHOLD] * len(moments),
        }
        events = {} if self._departure is None else {"departure": self._departure + 1.0}
        if self._failure == "collision":
            events = {name: t for name, t in events.items() if t < len(self._turns)}
            events["collision"] = len(self._turns)
        panels = [Panel("Segment", "", robots), Panel("Obstacle sensor", "", levels)]
        return Timeline(list(map(float, moments)), panels, events)

    def _shown(self) -> list[int]:
        last, wrong = len(self._turns), 0 if self._departure is None else self._departure + 1
        return sorted({*range(0, last, last // MAX_FRAMES + 1), wrong, last})

    def _frame(self, done: int) -> Image.Image:
        canvas = Canvas(WIDTH, HEIGHT)
        headline, colour = self._headline(done)
        canvas.box(0, 0, WIDTH, BANNER, colour)
        canvas.text(12, BANNER / 2, headline, 19, WHITE)
        canvas.text(WIDTH - 12, BANNER / 2, f"turn {done}", 16, WHITE, "rm")
        strip = Strip(canvas, 14, SIDE - 20, self._layout.segments)
        strip.numbers(BANNER + 14, 14)
        strip.columns(BANNER + 26, BANNER + 92)
        places = dict(self._places[done])
        if self._crashed(done):  # drawn where it strikes, and not on top of its obstacle
            turn = self._turns[-1]
            places[turn.robot] -= 0.6 * MOVES[turn.action] * min(90 / strip.width, 1)
        for robot, segment in places.items():
            start, target = self._layout.missions[robot - 1]
            strip.forklift(robot, segment, 1 if target >= start else -1, BANNER + 59)
        self._chart(strip, done, BANNER + 100, HEIGHT - 28)
        legend = "Time runs downwards. Ring: gave way. Bar: finished. Red ring: left the net."
        canvas.text(14, HEIGHT - 14, legend, 15, GREY)
        y = BANNER + 14.0
        for text, colour in self._notes(done):
            for line in textwrap.wrap(text, 31, max_lines=9) or [""]:
                canvas.text(SIDE, y, line, 16, colour)
                y += 20
        return canvas.finish()

    def _chart(self, strip: Strip, done: int, top: float, bottom: float) -> None:
        strip.columns(top, bottom)
        row = min((bottom - top - 26) / max(len(self._turns), 1), 30)
        strip.paths(self._turns[:done], self._places[: done + 1], top + 10, row)
        if self._departure is not None and done > self._departure:
            robot = self._turns[self._departure].robot
            before, after = self._places[self._departure : self._departure + 2]
            if segment := after.get(robot, before.get(robot)):
                y = top + 10 + row * (self._departure + 1)
                strip.canvas.dot(strip.x(segment), y, 13, None, RED)
        if self._crashed(done):
            segment = self._places[done][self._turns[-1].robot]
            strip.canvas.cross(strip.x(segment), top + 10 + row * done, 8)

    def _crashed(self, done: int) -> bool:
        return self._failure == "collision" and done == len(self._turns)

    def _headline(self, done: int) -> tuple[str, Rgb]:
        if done == len(self._turns):
            if self._failure in ("collision", "deadlock"):
                return self._failure.capitalize(), RED
            if self._outcome.verdict is Verdict.ERROR:
                return "A controller broke", GREY
            if not self._failure:
                alarm = self._outcome.measures["alarm"]
                return "Alarm, as the net says" if alarm else "All missions done", GREEN
        if self._departure is not None and done > self._departure:
            return "Departure from the net", AMBER
        return "Within the net", INK

    def _notes(self, done: int) -> Iterator[tuple[str, Rgb]]:
        for robot, (start, target) in enumerate(self._layout.missions, 1):
            yield f"Robot {robot}: segment {start} to {target}", colour_of(robot)
        yield "", INK
        if done:
            turn = self._turns[done - 1]
            partner = f" with robot {turn.partner}" if turn.partner else ""
            yield f"Robot {turn.robot}: {turn.action.replace('_', ' ')}{partner}", INK
            yield f"It {FAULTS[turn.fault]}." if turn.fault else "", AMBER
        reason = self._outcome.reason
        if done == len(self._turns) and reason:
            yield f"{sentence(reason)}.", RED
        elif self._departure is not None and done > self._departure:
            yield f"{reason.partition('; then')[0].capitalize()}.", RED
        if self._departure is not None and done > self._departure + 1:
            wrong = self._turns[self._departure]
            if wrong.fault:
                yield f"In turn {self._departure + 1} it {FAULTS[wrong.fault]}.", AMBER
