"""The cell's settings, apart from those of its system under test."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from cobot_test.core.arrays import Vector
from cobot_test.core.errors import under
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import BadKeyError, Positive, Settings
from cobot_test.subjects.cell.arrangement import arrangement_of
from cobot_test.subjects.cell.conditions import PAPER_CONDITIONS, Conditions
from cobot_test.subjects.cell.layout import BoxSettings, FigureSettings, race_scene, with_shipped
from cobot_test.subjects.cell.robot_settings import RobotSettings
from cobot_test.subjects.cell.setting_features import SECTIONS, drivable, driven
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.paper_scene import CAMERA, PERSON, Scene
from cobot_test.world.people.plain_figure import CLOTHING
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.robots.robot import Robot
from cobot_test.world.safety.contact import Contact, Limits
from cobot_test.world.safety.formulas import compile_formula
from cobot_test.world.safety.rules import OracleSettings
from cobot_test.world.safety.zone import Zone
from cobot_test.world.scene.light import MAX_LIGHTS, LightSettings
from cobot_test.world.scene.settings import Fixture
from cobot_test.world.scene.solid import Solid
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.timing import time_step
from cobot_test.world.values import Name

if TYPE_CHECKING:
    from cobot_test.world.people.roaming.floor import Site
    from cobot_test.world.people.roaming.outing import Outing
    from cobot_test.world.robots.programme import Timetable

MAX_FIXTURES, MAX_REQUIREMENTS, MAX_PEOPLE, MAX_SENSORS = 200, 50, 8, 64
TURNING_IN = 0.55  # m before they are near, from where those who roam go straight for their place
NO_RACE = (
    "it belongs to the race for the box, and this robot has a programme. Remove it; "
    "subject.people and the programme's steps take its place."
)


class CellSettings(Settings):
    """With ``robot.programme`` the robot runs that. Without, robot and `person` race for the `box`.

    Attributes:
        simulator: `mujoco`, `gazebo`, `coppelia` or ``module:Class``.
        simulators: each simulator's settings under its name, so that one file serves them all.
        tick: the longest step (s) in which the world moves and is judged. A shorter one is taken if
            that makes every sensor's period a whole number of ticks.
        max_seconds: the longest episode.
        shortcuts: skips work whose result is known. It changes no outcome.
        conditions: the values of those conditions that are no feature.
        camera: the race's one camera. Beside `sensors`, it counts only if you change it.
        sensors: cameras, laser scanners and light curtains, by name.
        lights: up to eight, by name. They replace those of a factory hall.
        robot: its file, its place and its programme.
        shipped_fixtures: if false, only the floor is kept of the race's fixtures.
        fixtures: boxes, files and doors, by name. ``null`` removes a shipped one.
        box, person: those of the race.
        people: up to eight, by name.
        zone, contact, oracle: what the system is judged by.
        requirements: formulas of signal temporal logic, by name.
    """

    simulator: str = "mujoco"
    simulators: dict[str, dict[str, Any]] = Field(default_factory=dict)
    tick: Annotated[Positive, Field(ge=0.001, le=0.2)] = 0.05
    max_seconds: Annotated[Positive, Field(le=3600)] = 120.0
    shortcuts: bool = True
    conditions: Conditions = Conditions()
    camera: Camera = Camera()
    sensors: dict[Name, Sensor] = Field(default_factory=dict, max_length=MAX_SENSORS)
    lights: dict[Name, LightSettings] = Field(default_factory=dict, max_length=MAX_LIGHTS)
    robot: RobotSettings = RobotSettings()
    shipped_fixtures: bool = True
    fixtures: dict[Name, Fixture | None] = Field(
        default_factory=dict, validate_default=True, max_length=MAX_FIXTURES
    )
    box: BoxSettings = BoxSettings()
    person: FigureSettings = FigureSettings()
    people: dict[Name, PersonSettings] = Field(default_factory=dict, max_length=MAX_PEOPLE)
    zone: Zone = Zone()
    contact: Contact = Contact()
    oracle: OracleSettings = OracleSettings()
    requirements: dict[Name, str] = Field(default_factory=dict, max_length=MAX_REQUIREMENTS)

    _user_files: UserFiles | None = PrivateAttr(None)
    _cycles: float = PrivateAttr(math.inf)
    _phase: float | None = PrivateAttr(None)
    _outings: dict[str, "Outing"] = PrivateAttr(default_factory=dict)

    def model_post_init(self, context: Any) -> None:
        files = self.robot.file or any(f and f.file for f in self.fixtures.values())
        if files or self.simulators or self.people or not self.is_race:
            self._user_files = (context or {}).get("user_files") or UserFiles.beside()

    @field_validator("fixtures", mode="before")
    @classmethod
    def _add_shipped(cls, given: Any, info: ValidationInfo) -> Any:
        every = info.data.get("shipped_fixtures", True)
        return with_shipped(given or {}, every) if isinstance(given, dict | None) else given

    @model_validator(mode="after")
    def _check_sections(self) -> Self:
        if self.is_race and PERSON in self.people:
            raise BadKeyError(("people", PERSON), "this is the race's own person. Rename yours.")
        for name, person in self.people.items():
            if person.roams and self.is_race:
                problem = "people roam round a robot that repeats a task. Add robot.programme."
                raise BadKeyError(("people", name, "roams"), problem)
        if CAMERA in self.sensors and self.camera != Camera():
            raise BadKeyError(("camera",), "sensors.camera has this name too. Keep one of them.")
        changed: list[tuple[str, ...]] = [
            (key,) for key in ("person", "box") if not _is_default(self, key)
        ]
        changed += [
            ("conditions", key) for key in PAPER_CONDITIONS if not _is_default(self.conditions, key)
        ]
        if changed and not self.is_race:
            raise BadKeyError(changed[0], NO_RACE)
        for name, text in self.requirements.items():
            try:
                compile_formula(text, self.step, self.max_seconds)
            except ValueError as error:
                raise BadKeyError(("requirements", name), str(error)) from None
        return self

    @property
    def is_race(self) -> bool:
        """Whether the task is the paper's race for a box."""
        return self.robot.programme is None

    @property
    def mode(self) -> str:
        """How people are protected, which decides the oracle. A system declares it."""
        return "srms"

    @property
    def system_rates(self) -> tuple[float, ...]:
        """Those at which the system wants the joints, whatever the sensors' rates."""
        return ()

    @property
    def user_files(self) -> UserFiles:
        return self._user_files or UserFiles.beside()

    @property
    def most_cycles(self) -> float:
        """After which an episode ends. Only the preflight limits them."""
        return self._cycles

    @property
    def phase(self) -> float:
        """The share of the cycle at which an episode begins. The preflight's may be below 0."""
        return self.robot.phase if self._phase is None else self._phase

    @property
    def outings(self) -> dict[str, "Outing"]:
        """In a cell ``at`` a scenario: what became of those who roam. They now have scripts."""
        return self._outings

    @property
    def top_pace(self) -> float:
        """The speed within which people roam, which is the one that the zone assumes."""
        return min(max(self.zone.human_speed, 0.1), 3.0)

    @property
    def site(self) -> "Site":
        """What those who roam take notice of."""
        from cobot_test.world.people.roaming.floor import Site

        zone, curtains = self.zone.size(self.plan.top_speed), self.all_sensors.values()
        near = self.oracle.near if self.mode == "pfl" else max(self.oracle.near, zone)
        ring = max(near + TURNING_IN, zone + TURNING_IN + (self.top_pace + self.plan.top_speed) / 4)
        ends = tuple(end for s in curtains if s.kind == "curtain" for end in (s.start, s.end))
        return Site(self.plan, self.solids, near, ring, ends)

    @property
    def all_sensors(self) -> dict[str, Sensor]:
        """`camera` is the first of them, unless `sensors` has taken its place."""
        if self.sensors and self.camera == Camera():
            return self.sensors
        return {CAMERA: self.camera, **self.sensors}

    @property
    def first_camera(self) -> str | None:
        return next((n for n, s in self.all_sensors.items() if isinstance(s, Camera)), None)

    @property
    def colour_cameras(self) -> dict[str, Camera]:
        sensors = self.all_sensors.items()
        return {n: s for n, s in sensors if isinstance(s, Camera) and s.streams != "depth"}

    @property
    def only_curtains(self) -> bool:
        """Whether its sensors notice people only as they come in."""
        return all(sensor.kind == "curtain" for sensor in self.all_sensors.values())

    @property
    def step(self) -> float:
        """The tick as it is used."""
        rates = (sensor.rate for sensor in self.all_sensors.values())
        return time_step(self.tick, (*rates, *self.system_rates))

    @cached_property
    def arm(self) -> Robot:
        """As its file describes it. Workers are sent this, and need not read the file."""
        return self.robot.load(self.user_files)

    @cached_property
    def mounted(self) -> Robot:
        return self.robot.mounted(self.arm)

    @cached_property
    def solids(self) -> tuple[Solid, ...]:
        """The fixtures, with those that the robot's file holds."""
        solids = []
        for name, fixture in self.fixtures.items():
            if fixture:
                with under("fixtures", name):
                    solids.append(fixture.solid(name, self.user_files))
        return *solids, *self.mounted.statics

    @cached_property
    def plan(self) -> "Timetable":
        """The robot's programme, worked out."""
        doors = {s.name: s.opening.seconds for s in self.solids if s.opening}
        return self.robot.plan(self.mounted, doors, self.user_files)

    @cached_property
    def scene(self) -> Scene:
        """The race's layout. It has only those fixtures that are plain blocks."""
        blocks = tuple(f.block(name) for name, f in self.fixtures.items() if f and f.is_block)
        return race_scene(self.robot, self.mounted, blocks, self.box, self.person, self.camera)

    @property
    def beyond_scene(self) -> list[str]:
        """What `scene` cannot express, mostly by its keys."""
        camera, arm = self.camera, self.arm
        keys = {
            "robot.programme": not self.is_race,
            "people": self.people,
            "sensors": self.sensors,
            "lights": self.lights,
            "camera": not camera.is_plain or camera.depth_baseline,
            "the sliding joints of robot.file": any(joint.sliding for joint in arm.joints),
            "the mimic joints of robot.file": arm.followers,
            "the fixtures in robot.file": arm.surroundings,
            **{f"fixtures.{name}": f and not f.is_block for name, f in self.fixtures.items()},
        }
        return [key for key, beyond in keys.items() if beyond]

    @property
    def effective_mass(self) -> float:
        """In kg: half the moving links, and the load."""
        part = self.box if self.robot.programme is None else self.robot.programme.carried
        return sum(joint.mass for joint in self.arm.chain) / 2 + (part.mass if part else 0.0)

    @property
    def contact_limits(self) -> dict[str, Limits]:
        return self.contact.limits(self.contact.robot_mass or self.effective_mass)

    def drivable(self) -> dict[str, Value]:
        """Every dotted key that a feature can drive, with its present value."""
        values = drivable(self)
        if self.is_race:
            del values["robot.phase"]
        for name, person in self.people.items():
            if person.roams:
                values.setdefault(f"people.{name}.roams.moment", 0.0)
        prefix = self._camera_prefix
        first = {
            f"camera.{k.removeprefix(prefix)}": v for k, v in values.items() if k.startswith(prefix)
        }
        return {k: v for k, v in values.items() if not k.startswith("camera.")} | first

    def at(self, scenario: Scenario) -> Self:
        """The cell with the settings that the scenario's dotted features drive, and in which
        those who roam have been given their scripts.

        Raises ``ValidationError`` if the settings do not go together, and ``SettingError`` if
        someone has nowhere to roam.
        """
        values = {name: value for name, value in scenario.features.items() if "." in name}
        arranged = arrangement_of(scenario)
        if not (values or arranged or any(person.roams for person in self.people.values())):
            return self
        for name in [name for name in values if name.startswith("camera.")]:
            values[self._camera_prefix + name.removeprefix("camera.")] = values.pop(name)
        changed = {name: driven(getattr(self, name), name, values) for name in SECTIONS}
        if "people" in arranged:
            changed["people"] = {n: PersonSettings(**p) for n, p in arranged["people"].items()}
        changed["max_seconds"] = arranged.get("max_seconds", self.max_seconds)
        if "rest" in arranged:
            changed["oracle"] = self.oracle.model_copy(update={"rest": arranged["rest"]})
        cell = self._copy(changed)
        cell._cycles, cell._phase = arranged.get("cycles", math.inf), arranged.get("phase")
        return cell._with_outings() if any(p.roams for p in cell.people.values()) else cell

    def emptied(self, phase: float) -> Self:
        """The same cell with nobody in it, beginning at this share of the cycle."""
        cell = self.model_copy(update={"people": {}})
        cell._outings, cell._phase = {}, phase
        return cell

    def begun_at(self, phase: float) -> Self:
        """The same cell, with the robot at another share of its cycle as an episode begins."""
        cell = self.model_copy()
        cell._phase = phase
        return cell

    def with_files(self, user_files: UserFiles) -> Self:
        """The same cell on a machine that was sent the user's files."""
        cell = self._copy({})
        cell._user_files = user_files
        return cell

    def conditions_of(self, scenario: Scenario) -> Conditions:
        """What a scenario does not set keeps the campaign's `conditions`."""
        values = {name: value for name, value in scenario.features.items() if "." not in name}
        return Conditions(**{**dict(self.conditions), **values})

    def clothing(self, conditions: Conditions) -> Vector:
        return self.person.colour or CLOTHING[conditions.clothing]

    @property
    def _camera_prefix(self) -> str:
        """Where the keys of the first camera are."""
        first = self.first_camera
        return f"sensors.{first}." if first is None or first in self.sensors else "camera."

    def _with_outings(self) -> Self:
        from cobot_test.world.people.roaming.company import plan_company

        site = self.site
        with under("people"):
            company = plan_company(site, self.people, self.phase, self.top_pace, self.user_files)
        scripted = {name: outing.person for name, outing in company.outings.items()}
        cell = self.model_copy(update={"people": self.people | scripted})
        cell._outings, cell._phase = company
        return cell

    def _copy(self, changed: dict[str, Any]) -> Self:
        cell = self.model_copy(update=changed)
        for derived in ("scene", "mounted", "solids", "plan"):
            vars(cell).pop(derived, None)
        vars(cell)["arm"] = self.arm
        return cell


def _is_default(settings: Settings, key: str) -> bool:
    return bool(getattr(settings, key) == type(settings).model_fields[key].default)
