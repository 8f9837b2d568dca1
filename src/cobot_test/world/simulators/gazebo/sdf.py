"""A workplace as a Gazebo world. Everything is numbered, so a user's names never reach the file."""

import math
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.poses import compose, pose_of
from cobot_test.world.robots.robot import Capsule, Joint, Robot
from cobot_test.world.scene.light import Light
from cobot_test.world.simulators.gazebo.elements import add, fill, place
from cobot_test.world.simulators.gazebo.meshes import Visual, capsule_obj, poses_along, visuals_of
from cobot_test.world.simulators.gazebo.movers import Movers
from cobot_test.world.simulators.gazebo.sensors import Device
from cobot_test.world.simulators.mjcf import LEAST_MASS, ROTOR_INERTIA
from cobot_test.world.workplace import Workplace

# At this roughness Ogre's diffuse term has the shape of Lambert's law, scaled by an energy factor
# and by the 3% that a dielectric reflects. The light's intensity makes up for both.
ROUGHNESS = 0.4
INTENSITY = 1 / (1 + ROUGHNESS * (1 / 1.51 - 1)) / 0.97
LONGEST_STEP = 0.0125  # s
LEAST_ACCELERATION = 200.0  # rad/s² that a small motor is taken to give its own rotor
PLUGINS = {"physics": "Physics", "user-commands": "UserCommands", "sensors": "Sensors"}


class World:
    """As in MuJoCo there is no gravity and no contact.

    Attributes:
        files: ``world.sdf`` and what it names. They hold no colour.
        layout: what the server must know to find its way in them.
        looks: the colours and lights, which a running Gazebo can change.
        topics: those of each sensor, by their numbers in `layout`.
    """

    def __init__(
        self,
        workplace: Workplace,
        movers: Movers,
        devices: Mapping[str, Device],
        tick: float,
        shadows: bool,
    ) -> None:
        steps = max(2, math.ceil(tick / LONGEST_STEP - 1e-9))
        step = tick / steps
        self._names: dict[bytes, str] = {}
        self._colours: list[Vector] = []
        self._visuals: list[list[str]] = []
        root, robot, lighting = Element("sdf", version="1.11"), workplace.robot, workplace.lighting
        self._world = world = add(root, "world", name="cell")
        fill(
            add(world, "physics", name="fast", type="dart"), max_step_size=step, real_time_factor=0
        )
        fill(world, gravity=(0, 0, 0))
        for file, name in PLUGINS.items():
            add(world, "plugin", filename=f"gz-sim-{file}-system", name=f"gz::sim::systems::{name}")
        fill(add(world, "scene"), ambient=(0, 0, 0, 1), background=(0, 0, 0, 1))
        casting = [light for light in lighting.lights if light.shadows] or lighting.lights[:1]
        lights = [_light(light, shadows and light in casting) for light in lighting.lights]
        for number, light in enumerate(lights):
            kind = "point" if light["position"] else "directional"
            fill(
                add(world, "light", name=f"light{number}", type=kind),
                cast_shadows=int(light["shadows"]),
            )
        still = [m for solid in workplace.fixtures if not solid.opening for m in solid.meshes]
        fixed = self._add_static("fixtures", visuals_of(still))
        for number, visuals in enumerate(movers.visuals):
            self._add_static(f"mover{number}", visuals)
        links = self._add_arm(robot, workplace.robot_colour)
        topics: list[str] = []
        self.topics: dict[str, range] = {}
        for number, (name, sensor) in enumerate(workplace.sensors.items()):
            link, pose = fixed, sensor.pose
            if sensor.link:
                carrier, offset = robot.frame(sensor.link)
                link, pose = links[carrier], compose(offset, pose)
            added = devices[name].add_to(link, f"sensor{number}", pose)
            self.topics[name] = range(len(topics), len(topics) + len(added))
            topics += added
        for element in root.iter("sensor"):
            fill(element, update_rate=_sensor_rate(steps, step))
        self.files = {name: content for content, name in self._names.items()}
        self.files["world.sdf"] = tostring(root)
        self.layout: dict[str, Any] = {
            "joints": len(robot.chain),
            "followers": _followers(robot),
            "tool": list(robot.tool),
            "part_turns": workplace.paper is None,  # the paper's box stays upright in any simulator
            "step": step,
            "steps": steps,
            "movers": len(movers.visuals),
            "visuals": self._visuals,
            "topics": topics,
        }
        # Ambient light as a glow, because Gazebo's own is dimmed by π and cannot exceed 1.
        paints = [[*colour, *np.multiply(colour, lighting.ambient)] for colour in self._colours]
        self.looks = {"lights": lights, "paints": np.array(paints, float).tolist()}

    def _add_static(self, name: str, visuals: Iterable[Visual]) -> Element:
        model = add(self._world, "model", name=name)
        fill(model, static="true")
        return self._add_link(model, "link", visuals)

    def _add_link(self, model: Element, name: str, visuals: Iterable[Visual]) -> Element:
        link = add(model, "link", name=name)
        for number, given in enumerate(visuals):
            visual = add(link, "visual", name=f"visual{number}")
            place(visual, given.pose)
            fill(add(add(visual, "geometry"), "mesh"), uri=self._file(given.obj, "obj"))
            material = add(visual, "material")
            fill(material, diffuse=(1, 1, 1, 1))
            metal = add(add(material, "pbr"), "metal")
            fill(metal, roughness=ROUGHNESS, metalness=0)
            if given.png:
                image = self._file(given.png, "png")
                fill(metal, albedo_map=image, emissive_map=image)
            self._visuals.append([model.attrib["name"], name, visual.attrib["name"]])
            self._colours.append(given.colour)
        return link

    def _add_arm(self, robot: Robot, colour: Vector) -> list[Element]:
        model, chain = add(self._world, "model", name="arm"), robot.chain
        if robot.looks is None:
            shapes = (robot.base, *(joint.shapes for joint in chain))
            visuals = [[_capsule(shape, colour) for shape in link] for link in shapes]
        else:
            visuals = [visuals_of(link) for link in robot.visuals]
        links = [self._add_link(model, f"link{n}", link) for n, link in enumerate(visuals)]
        frames = [pose_of(robot.position, robot.rpy)]  # with every joint at 0, mimic joints too
        fill(add(model, "joint", name="joint0", type="fixed"), parent="world", child="link0")
        for number, (joint, parent) in enumerate(zip(chain, robot.parents, strict=True), 1):
            frames.append(compose(frames[parent], pose_of(joint.position, joint.rpy)))
            kind = "prismatic" if joint.sliding else "revolute"
            element = add(model, "joint", name=f"joint{number}", type=kind)
            fill(element, parent=f"link{parent}", child=f"link{number}")
            _add_inertia(links[number], joint)
            axis = add(element, "axis")
            fill(axis, xyz=joint.axis)
            if joint.rated and not joint.mimic:
                fill(add(axis, "limit"), effort=joint.max_torque, velocity=joint.max_speed)
        for link, frame in zip(links, frames, strict=True):
            place(link, frame)
        return links

    def _file(self, content: bytes, suffix: str) -> str:
        return self._names.setdefault(content, f"{len(self._names)}.{suffix}")


def _sensor_rate(steps: int, step: float) -> float:
    """Twice a tick, in Gazebo's whole milliseconds; 0 stands for no limit.

    Gazebo looks two periods ahead, so it would miss a slower sensor that is due at the next tick.
    A faster one it would draw a second time within the tick.
    """
    period = steps * int(step * 1e9) // 2_000_000
    return 1000 / period if period else 0.0


def _light(light: Light, shadows: bool) -> dict[str, Any]:
    brightest = max(*light.colour, 1.0)  # Gazebo's colours end at 1
    return {
        "colour": np.divide(light.colour, brightest).tolist(),
        "intensity": INTENSITY * brightest,
        "direction": np.negative(light.direction).tolist(),
        "position": light.position,
        "shadows": bool(shadows),
    }


def _followers(robot: Robot) -> list[list[float]]:
    """For each mimic joint: its place in the chain, its leader's, the multiplier and the offset."""
    places = {joint.name: place for place, joint in enumerate(robot.chain)}
    mimics = [(place, joint.mimic) for place, joint in robot.followers if joint.mimic]
    return [[place, places[m.leader], m.multiplier, m.offset] for place, m in mimics]


def _capsule(shape: Capsule, colour: Vector) -> Visual:
    [pose] = poses_along(np.array([[*shape.start, *shape.end]], float))
    return Visual(capsule_obj(math.dist(shape.start, shape.end), shape.radius), colour, pose=pose)


def _add_inertia(link: Element, joint: Joint) -> None:
    """The mass is spread along the capsules' axes. SDF has no rotor, so its inertia is added."""
    mass = max(joint.mass, LEAST_MASS)
    lines = [np.linspace(shape.start, shape.end, 9)[1::2] for shape in joint.shapes]
    points: Array = np.concatenate(lines) if lines else np.zeros((1, 3))
    levers = points - points.mean(axis=0)
    spread = mass * levers.T @ levers / len(points)
    rotor = min(ROTOR_INERTIA, joint.max_torque / LEAST_ACCELERATION)
    inertia = (np.trace(spread) + rotor) * np.eye(3) - spread
    inertial = add(link, "inertial")
    place(inertial, pose_of(points.mean(axis=0)))
    fill(inertial, mass=mass)
    entries = {f"i{'xyz'[i]}{'xyz'[j]}": inertia[i, j] for i in range(3) for j in range(i, 3)}
    fill(add(inertial, "inertia"), **entries)
