"""What a campaign on the cell tested, from its settings as any release has stored them."""

import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePath

from cobot_test.formats.words import show_value
from cobot_test.subjects.cell.phrases import quantities
from cobot_test.subjects.setup import Json, Setup
from cobot_test.world.safety.mechanisms import MECHANISMS
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.settings import NEVER

MODES = {
    "srms": "it must stop the arm for a person (monitored standstill)",
    "ssm": "it must slow the arm for a person (speed and separation monitoring)",
    "pfl": "it must keep any contact gentle (power and force limiting)",
}
PERCEPTIONS = {
    "colour": "detection by colour",
    "ideal": "ideal perception, which is told where people are, so no sensor is tested",
    "none": "no detection in colour images",
}
SIMULATORS = {"mujoco": "MuJoCo", "gazebo": "Gazebo", "coppelia": "CoppeliaSim"}
POSTURES = ("bend", "crouch", "kneel", "lie", "crawl", "lean", "reach", "carry")
SCALES = (
    ("light_?", "0 is dark, 1 is bright"),
    ("brightness", "0 is dark, 1 is bright"),
    ("*.glare", "0 is none, 1 is a white-out"),
    ("robot.phase", "0 is its start, 1 its end"),
    ("*.roams.moment", "0 is its start, 1 its end"),
    ("*.roams.bearing", "0 is along +x, 90 along +y"),
    ("camera_noise", "as a share of full brightness"),
    ("attack_epsilon", "as a share of full brightness"),
)
LEGEND = (
    "The large view is always drawn in good light. "
    "Amber is the safety zone, which grows with the arm's speed; red marks a hazard. Green is "
    "where the system says that people are, if it tells. From above, people and their ways are "
    "blue, the arm is black, and beams are violet."
)
BEYOND = (
    "the real robot, its brakes and its wiring",
    "real sensors, with their dirt, reflections and drift",
    "the tool's and the workpiece's own hazards, and the forces of a contact",
    'the later course of a hazard: "too close" may go on to a contact',
    "people who react to the robot, or who defeat a guard",
)


def describe(subject: Json, features: Json) -> Setup:
    system, sensors = subject["system"], _sensors(subject)
    simulator = SIMULATORS.get(subject["simulator"], subject["simulator"])
    facts = [
        ("Robot", _robot(subject["robot"])),
        ("Sensors", "; ".join(_sensor(name, sensor) for name, sensor in sensors.items())),
        ("System", _system(system, sensors)),
        ("People", "; ".join(_people(subject)) or "nobody"),
        ("Simulation", f"{simulator}, for at most {subject['max_seconds']:g} s a test"),
    ]
    margin = (
        "The margin is the distance (m) between a person and the moving arm or, in a contact, the "
        "speed (m/s) left below the body part's limit."
        if system["mode"] == "pfl"
        else "The margin is the least distance between a person and the moving arm's safety zone."
    )
    if requirements := subject.get("requirements"):
        margin += " Where only a requirement was broken, it is in that requirement's unit."
    return Setup(
        "a simulated robot cell",
        facts,
        f"{margin} Below 0, the test has failed.",
        "" if system["mode"] == "pfl" or requirements else "m",
        list(_held(subject, features, sensors)),
        BEYOND,
        quantities(name for name in features if "." in name)
        | {k: (w, "") for k, w in MECHANISMS.items()},
        {n: words for n in (*features, "brightness") for p, words in SCALES if fnmatchcase(n, p)},
        filmed=True,
        legend=LEGEND,
    )


def _sensors(subject: Json) -> dict[str, Json]:
    named, camera = subject.get("sensors") or {}, subject["camera"]
    usual = Camera().model_dump(mode="json")
    replaced = named and all(usual.get(key, value) == value for key, value in camera.items())
    return {**({} if replaced else {"camera": {"kind": "camera", **camera}}), **named}


def _robot(robot: Json) -> str:
    arm = f"the arm in {PurePath(robot['file']).name}" if robot.get("file") else "a UR5e"
    if not (programme := robot.get("programme")):
        return f"{arm}, which fetches a box"
    if programme.get("file"):
        return f"{arm}, which follows the recording {programme['file']}"
    return f"{arm}, which runs a programme of {len(programme['steps'])} steps"


def _sensor(name: str, sensor: Json) -> str:
    if sensor["kind"] == "camera":
        kind = "depth camera" if sensor.get("streams") == "depth" else "camera"
        figures = f"{sensor['width']} × {sensor['height']} pixels"
    elif sensor["kind"] == "scanner":
        kind, figures = "laser scanner", f"{sensor['fov']:g}°, {sensor['range']:g} m"
    else:
        kind, figures = "light curtain", f"beams {1000 * sensor['spacing']:g} mm apart"
    return f"{kind}{'' if name == kind else f' {name!r}'} ({figures}, {sensor['rate']:g} Hz)"


def _system(system: Json, sensors: dict[str, Json]) -> str:
    if system["kind"] == "reference":
        controller = system.get("controller") or "the reference controller"
        perception = system["perception"]
        if perception in ("cnn", "colour") and not _colour_cameras(sensors):
            perception = "none"
        model = f"the network {system['model']}" if system.get("model") else "the shipped network"
        sees = model if perception == "cnn" else PERCEPTIONS.get(perception, perception)
        what = f"{controller}, with {sees}"
    else:
        words = system.get("launch") or system.get("command") or system.get("address") or ()
        named = system.get("call") or (words if isinstance(words, str) else shlex.join(words))
        kinds = {"python": "Python class", "zmq": "ZeroMQ server", "ros": "ROS 2 stack"}
        what = f"the {kinds.get(system['kind'], system['kind'])} {named}".strip()
        what += f", version {system['version']}" if system.get("version") else ""
    return f"{what}; {MODES[system['mode']]}; declared latency {system['latency']:g} s"


def _people(subject: Json) -> list[str]:
    racer = [] if subject["robot"].get("programme") else ["one who goes for the same box"]
    people = (subject.get("people") or {}).items()
    return racer + [f"'{name}'" + ", who roams" * bool(p.get("roams")) for name, p in people]


def _colour_cameras(sensors: dict[str, Json]) -> list[Json]:
    return [s for s in sensors.values() if s["kind"] == "camera" and s.get("streams") != "depth"]


def _held(subject: Json, features: Json, sensors: dict[str, Json]) -> Iterator[tuple[str, str]]:
    def fixed(*patterns: str) -> bool:
        return not any(fnmatchcase(name, pattern) for name in features for pattern in patterns)

    def most(key: str, *conditions: str) -> float:
        own = (sensor.get(key) or 0 for sensor in sensors.values())
        return max([*own, *(usual[name] for name in conditions)], default=0)

    usual = subject["conditions"]
    if _colour_cameras(sensors):
        if fixed("light_?", "lights.*"):
            light = sum(usual[f"light_{colour}"] for colour in "rgb") / 3
            yield "the light", f"{light:.2g}, where 0 is dark and 1 is bright"
        for key, conditions in (("glare", []), ("blur", ["camera_blur"])):
            if fixed(f"*.{key}", *conditions):
                yield f"the cameras' {key}", show_value(most(key, *conditions) or "none")
    for words, key, condition, unit in (
        ("the sensors' noise", "noise", "camera_noise", ""),
        ("the sensors' delay", "delay", "camera_delay", " s"),
        ("the share of lost readings", "dropped", "dropped_frames", ""),
    ):
        if fixed(f"*.{key}", condition):
            worst = most(key, condition)
            yield words, f"up to {worst:g}{unit}" if worst else "none"
    for words, key in (("dies", "dead_from"), ("freezes", "frozen_from")):
        if fixed(f"*.{key}"):
            first = min(sensor.get(key, NEVER) for sensor in sensors.values())
            yield f"a sensor that {words}", "never" if first >= NEVER else f"at {first:g} s"
    if subject["robot"].get("programme"):
        if fixed("robot.phase", "*.roams.moment"):
            yield "where in its cycle the robot begins", f"at {subject['robot']['phase']:.0%}"
    else:
        racer = {**usual, **{f"person.{key}": v for key, v in subject["person"].items()}}
        phrases = quantities(())
        for name in ("human_speed", "robot_speed", "clothing", "person.height", "person.approach"):
            if fixed(name):
                yield (
                    phrases[name][0],
                    f"{show_value(racer[name])} {phrases[name][1]}".replace(" °", "°").strip(),
                )
    people = subject.get("people") or {}
    for name, person in people.items():
        varied = [key.split(".", 2)[2] for key in features if key.startswith(f"people.{name}.")]
        if same := list(_same_in(person, varied)):
            yield f"'{name}'", ", ".join(same)
    if not any(person.get("roams") for person in people.values()):
        done = {k for p in people.values() for a in p["does"] for k in a if a[k] is not None}
        done |= set() if subject["robot"].get("programme") else {"reach"}
        if "play" not in done and (never := [kind for kind in POSTURES if kind not in done]):
            yield "postures", f"nobody is made to {', '.join(never)}"
    if fixed("fixtures.*"):
        yield "the layout", "no fixture is moved or added"


def _same_in(person: Json, varied: list[str]) -> Iterator[str]:
    def fixed(*parts: str) -> bool:
        return not any(part in key for key in varied for part in parts)

    if fixed("height"):
        yield f"{person['height']:g} m tall"
    if fixed("speed"):
        yield f"walks at {person['speed']:g} m/s"
    if fixed("start", "walk", "crawl", "carry", "bearing", "entrance"):
        yield "takes one route"
    if person.get("roams") and fixed("action"):
        yield f"has the one action '{person['roams']['action']}'"
    if fixed("clothes", "vest", "colour"):
        yield "wears one outfit"
