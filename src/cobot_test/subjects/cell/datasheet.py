"""A cell's datasheet, from the settings that a result folder stores. It imports no user's code."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cobot_test.core.features import Space
from cobot_test.core.outcome import Outcome
from cobot_test.subjects.cell.buried import buried_sensors
from cobot_test.subjects.cell.judged_by import contact_figures, separation_figures, zone_doubts
from cobot_test.subjects.cell.measures import INFORMED
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.datasheet import Datasheet
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Curtain
from cobot_test.world.systems.system import SystemSpec

IDEAL = "The perception was ideal: the system was told where everyone is, so no sensor was tested."
SLOW = "The declared latency was trusted, however slowly the system answered (allow_slow)."
REFERENCE = (
    "The system was the reference one of cobot-test, which stands in for a real guard. The results "
    "hold for the real one only as far as it behaves alike."
)


def datasheet_of(
    stored: Mapping[str, Any], space: Space, outcomes: Sequence[Outcome], built: CellSettings | None
) -> Datasheet:
    """`stored` is a folder's ``subject``. What needs the robot's files is known only if `built`."""
    cell = built or CellSettings.model_validate(_known(stored, CellSettings))
    system = SystemSpec.model_validate(_known(stored["system"], SystemSpec))
    speed = _top_speed(cell, space, built is not None)
    if system.mode == "pfl":
        judge = contact_figures(cell, space, built is not None)
    else:
        judge = separation_figures(cell, system, space, speed)
    repeats = built and cell.robot.programme and cell.robot.programme.repeat
    ideal = stored["system"].get("perception") == "ideal"
    ideal = ideal or any(outcome.measures.get(INFORMED) for outcome in outcomes)
    slow = bool(stored["system"].get("allow_slow"))
    blocks = (f.block(name).solid() for name, f in cell.fixtures.items() if f and f.is_block)
    buried = list(buried_sensors(cell.all_sensors, cell.solids if built else blocks))
    return Datasheet(
        sensors=[
            ("Sensor", "Kind", "Place (m)", "What it reads"),
            *((name, s.kind, _place(s), _reads(s)) for name, s in cell.all_sensors.items()),
        ],
        system=list(_system(system, stored["system"], outcomes)),
        judge=judge,
        doubts=[*[IDEAL] * ideal, *buried, *[SLOW] * slow, *zone_doubts(cell, system, space)],
        stand_in=REFERENCE if system.kind == "reference" else "",
        unreal=ideal or bool(buried),
        free_output=3600 / cell.plan.cycle_seconds if repeats else None,
    )


def _known(stored: Mapping[str, Any], model: type[CellSettings | SystemSpec]) -> dict[str, Any]:
    return {key: value for key, value in stored.items() if key in model.model_fields}


def _top_speed(cell: CellSettings, space: Space, built: bool) -> tuple[float, str] | None:
    """With the words for where it comes from."""
    if not cell.is_race:
        varied = any(name.startswith("robot.programme.") for name in space)
        words = "the fastest link" + ", in the ordinary scenario" * varied
        return (cell.plan.top_speed, words) if built else None
    if "robot_speed" in space and space["robot_speed"].max is not None:
        return space["robot_speed"].max, "the tool's highest speed in the campaign"
    return cell.conditions.robot_speed, "the tool's speed"


def _place(sensor: Sensor) -> str:
    if isinstance(sensor, Curtain):
        return f"from {_point(sensor.start)} to {_point(sensor.end)}"
    aim = f", looking at {_point(sensor.look_at)}" if isinstance(sensor, Camera) else ""
    return f"{_point(sensor.position)}{f' on {sensor.link}' if sensor.link else ''}{aim}"


def _reads(sensor: Sensor) -> str:
    if isinstance(sensor, Camera):
        streams = "colour and depth" if sensor.streams == "both" else sensor.streams
        lens = "a calibrated lens" if sensor.camera_matrix else f"{sensor.fov:.3g}° high"
        what = f"{streams}, {sensor.width} × {sensor.height} pixels, {lens}"
    elif isinstance(sensor, Curtain):
        low, high = sensor.heights
        what = f"beams {sensor.spacing:g} m apart, from {low:g} to {high:g} m high"
    else:
        what = f"{sensor.beams} beams over {sensor.fov:.3g}° about a yaw of {sensor.yaw:.3g}°"
        what += f", to {sensor.range:g} m"
    sound = sensor.faultless
    faults = [f"{k} {v}" for k in sensor.FAULTS if (v := getattr(sensor, k)) != getattr(sound, k)]
    return f"{what}, at {sensor.rate:g} Hz" + (f"; faults: {', '.join(faults)}" if faults else "")


def _system(
    system: SystemSpec, stored: Mapping[str, Any], outcomes: Sequence[Outcome]
) -> Iterator[tuple[str, str]]:
    yield "Declared latency", f"{system.latency:g} s from a reading to the command's effect"
    yield "Measured latency", _measured(stored, outcomes)
    silent = "the arm carries on" if system.watchdog is None else ""
    yield "If it goes silent", silent or f"the arm stops after {system.watchdog:g} s"
    settings = {**(stored.get("stop") or {}), **(stored.get("options") or {})}
    if stored.get("perception") == "cnn":
        settings["threshold"] = stored.get("threshold")
    each = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items())
    yield "Settings", ", ".join(each)


def _measured(system: Mapping[str, Any], outcomes: Sequence[Outcome]) -> str:
    if system.get("pacing") == "realtime":
        return "the tests ran in real time, so the system's own delay came on top"
    if not any("slow_response" in outcome.measures for outcome in outcomes):
        return "not measured: time stood still while the system ran"
    if slow := [float(s) for o in outcomes if (s := o.measures.get("slow_response"))]:
        return f"longer than declared in {len(slow):,} tests, and at worst {max(slow):.3g} s"
    return "no answer took longer than declared, on the computer that ran the tests"


def _point(values: Sequence[float]) -> str:
    return f"({', '.join(f'{value + 0.0:.3g}' for value in values)})"
