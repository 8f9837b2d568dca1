"""The frames that a campaign showed the perception, with the simulator's labels.

frames = campaign_frames(results, plan, executor, count=2000)
frames.frames, frames.masks(), frames.shots      # RGB bytes, cells of people, circumstances
training_frames(plan, count=2000).frames
"""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cobot_test.campaign.plan import Plan
from cobot_test.core.arrays import Colour, Vector
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.execution.executor import Executor, Job
from cobot_test.execution.jobs import SECONDS_BETWEEN_NOTES, stream_jobs
from cobot_test.perception.shots import Shot, choose_views, take_shot
from cobot_test.store.records import Row
from cobot_test.store.results import Results
from cobot_test.subjects.cell.labels import Labeller, Mask, frame_size
from cobot_test.subjects.cell.spec import CellSpec
from cobot_test.subjects.cell.training.examples import WORK_CLOTHES, Examples
from cobot_test.subjects.cell.training.train import ordinary_examples
from cobot_test.world.loop.trace import Trace
from cobot_test.world.people.plain_figure import CLOTHING

FRAMES_PER_TEST = 10  # at least; a replay costs far more than a frame
MOST_PIXELS = 500_000_000  # in all; 2 GB

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Frames(Examples):
    """In the order of tests and time, at the size of the first colour camera.

    `skipped` tests ended in an error, and gave no frames.
    """

    shots: Sequence[Shot]
    skipped: int = 0

    def take(self, indices: Sequence[int]) -> "Frames":
        order = sorted(indices)
        shots = [self.shots[index] for index in order]
        return Frames(self.frames[order], self.pixels[order], shots, self.skipped)


def cell_of(plan: Plan) -> CellSpec:
    cell = plan.campaign.subject
    if not isinstance(cell, CellSpec):
        raise InputError(f"{plan.source.name} has no camera. Give a campaign on the cell.")
    return cell


def clothing_of(plan: Plan) -> tuple[Vector, ...]:
    """The colours of work clothes, and of whatever else the campaign's person may wear."""
    cell, varied = cell_of(plan), plan.campaign.features.get("clothing")
    chosen = (CLOTHING[str(name)] for name in (varied and varied.choices) or ())
    return tuple(dict.fromkeys([*WORK_CLOTHES, cell.clothing(cell.conditions), *chosen]))


def training_frames(
    plan: Plan, count: int = 2000, seed: int = 0, flag: str = "--frames"
) -> Examples:
    """The frames that ``cobot-test train`` renders for this campaign, count and seed."""
    _check_count(plan, count, flag)
    layouts = cell_of(plan).layouts(plan.campaign.space, seed)
    return ordinary_examples(layouts, count, np.random.default_rng([seed, 0]), clothing_of(plan))


def judged_rows(results: Results) -> list[Row]:
    """Each scenario that got a verdict, once."""
    rows = [r for r in results.rows if r.duplicate_of is None and r.outcome.verdict.judged]
    if not rows:
        raise InputError(f"{results.folder} has no test with a verdict. Run the campaign first.")
    return rows


def campaign_frames(
    results: Results, plan: Plan, executor: Executor, count: int = 2000, seed: int = 0
) -> Frames:
    """At most `count` frames, in equal numbers from a random sample of the campaign's tests."""
    return sample_frames(plan, executor, judged_rows(results), count, seed)


def sample_frames(
    plan: Plan, executor: Executor, rows: Sequence[Row], count: int, seed: int
) -> Frames:
    _check_count(plan, count)
    rng = np.random.default_rng(seed)
    tests = min(len(rows), math.ceil(count / FRAMES_PER_TEST))
    chosen = [rows[index] for index in rng.permutation(len(rows))[:tests]]
    frames = replay_frames(plan, executor, chosen, math.ceil(count / tests), seed)
    return frames.take(rng.permutation(len(frames.shots))[:count].tolist())


def replay_frames(
    plan: Plan,
    executor: Executor,
    rows: Sequence[Row],
    per_test: int,
    seed: int,
    favour_hazards: bool = False,
) -> Frames:
    """Runs tests again, and keeps random frames of each, from when anything first moves.

    With `favour_hazards`, half of a failure's frames are critical ones, if it has so many.
    """
    _check_count(plan, len(rows) * per_test)
    cell, by_id = cell_of(plan), {row.id: row for row in rows}
    size, campaign_seed = frame_size(cell), plan.campaign.search.seed
    jobs = (Job(r.id, r.scenario, r.seed(campaign_seed), record=True) for r in rows)
    taken: list[tuple[Shot, Colour, Mask]] = []
    reasons, labeller, noted = [], Labeller(), time.monotonic()
    for count, done in enumerate(stream_jobs(executor, jobs), 1):
        trace = done.recording
        if not (isinstance(trace, Trace) and done.outcome.verdict.judged):
            reasons.append(done.outcome.reason)
            continue
        rng = np.random.default_rng([seed, done.job.id])
        delay = cell.conditions_of(trace.scenario).camera_delay
        for view in choose_views(trace, per_test, rng, favour_hazards):
            taken.append(take_shot(trace, by_id[done.job.id], view, delay, labeller, size))
        if time.monotonic() - noted >= SECONDS_BETWEEN_NOTES:
            log.info("%d/%d tests replayed for their frames", count, len(rows))
            noted = time.monotonic()
    if not taken:
        why = min(filter(None, reasons), default="none was recorded")
        raise CannotRunError(f"no test could be replayed for its frames: {why}. Mend that first.")
    taken.sort(key=lambda entry: (entry[0].row.id, entry[0].time, entry[0].camera))
    shots, colours, pixels = zip(*taken, strict=True)
    return Frames(np.array(colours), np.array(pixels), shots, len(reasons))


def _check_count(plan: Plan, count: int, flag: str = "--frames") -> None:
    width, height = frame_size(cell_of(plan))
    most = MOST_PIXELS // (width * height)
    if not 1 <= count <= most:
        raise InputError(
            f"this needs {count} frames of {width}×{height} in memory, and 1 to "
            f"{most} are possible. Change {flag}."
        )
