"""What each of the cell's tasks adds to the measures of an episode."""

import math
from itertools import pairwise

from cobot_test.subjects.cell.conditions import Conditions, arrival_gap
from cobot_test.world.paper_scene import Scene
from cobot_test.world.safety.monitor import Measures, Monitor

BUSY = 0.5  # the share of its free time for which a robot that does its task is at work
INFORMED = "informed"  # the measure by which a user's perception was told where people are


def race_measures(scene: Scene, conditions: Conditions, monitor: Monitor) -> Measures:
    ends = (moment.snapshot for moment in monitor.moments if moment.snapshot.ended_by)
    first, last = next(ends, None), monitor.moments[-1].snapshot
    rest = monitor.rules.rest
    measures: Measures = {
        "task_done": last.ended_by == "robot",
        "box_taken_by_person": last.ended_by == "person",
        "arrival_gap": arrival_gap(scene, conditions),
        "cut_short": _ran_out(monitor) and (first is None or last.time < first.time + rest),
    }
    if first and rest:
        measures |= {"cycle_time": first.time, "longest_pause": _longest_pause(monitor, first.time)}
    return measures


def programme_measures(busy_until: float, monitor: Monitor) -> Measures:
    """`busy_until` is when the last person runs out of actions."""
    last = monitor.moments[-1].snapshot
    cycles, worked = last.progress.cycles, last.progress.cycles * monitor.rules.cycle_seconds
    seconds = next((m.snapshot.time for m in monitor.moments if m.snapshot.progress.finished), None)
    seconds = seconds or last.time
    had_work = monitor.moments[0].snapshot.progress.due
    kept_busy = worked > 0 and worked >= BUSY * _free_seconds(monitor)
    return {
        "task_done": (had_work and last.progress.finished) or cycles >= 1 or kept_busy,
        "cycles": cycles,
        "cycles_per_hour": 3600 * cycles / seconds if seconds and had_work else None,
        "cycle_time": seconds / cycles if cycles else None,
        "cut_short": last.time < busy_until and _ran_out(monitor),
    }


def _ran_out(monitor: Monitor) -> bool:
    end = monitor.moments[-1].snapshot.time
    return monitor.hazard_time is None and end >= monitor.rules.max_seconds


def _longest_pause(monitor: Monitor, ended: float) -> float:
    """The longest standstill after the task, from which the arm set off again."""
    still = monitor.rules.oracle.still_speed
    moved = [m.snapshot.time for m in monitor.moments if m.reading.speed >= still]
    times = [ended, *(time for time in moved if time > ended)]
    return round(max((then - now for now, then in pairwise(times)), default=0.0), 9)


def _free_seconds(monitor: Monitor) -> float:
    """For how long nobody gave the arm a reason to stand."""
    rules, free, last_near = monitor.rules, 0.0, -math.inf
    for (before, _), (now, reading) in pairwise(monitor.moments):
        if reading.separation <= rules.near + rules.leeway:
            last_near = now.time
        elif now.time - last_near > rules.patience:
            free += now.time - before.time
    return free
