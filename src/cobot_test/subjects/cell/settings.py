"""The cell's settings, apart from those of its system under test."""

import math
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from cobot_test.core.arrays import Vector
from cobot_test.core.errors import SettingError
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import BadKeyError, Positive, Settings
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.layout import BoxSettings, PersonSettings, with_shipped
from cobot_test.subjects.cell.robot_settings import RobotSettings
from cobot_test.subjects.cell.setting_features import SECTIONS, turn_dials
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.paper_scene import CLOTHING, Scene
from cobot_test.world.robots.robot import Robot, ur5e
from cobot_test.world.safety.contact import Contact, Limits
from cobot_test.world.safety.formulas import compile_formula
from cobot_test.world.safety.zone import Zone
from cobot_test.world.scene.settings import Fixture
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.values import Name

RULES = {
    "strict": "no motion while a person is inside the zone",
    "stopping": "braking begins within the reaction time of an intrusion, and the clearance holds",
}
MAX_FIXTURES, MAX_REQUIREMENTS = 200, 50


class OracleSettings(Settings):
    """`still_speed` (m/s) and above counts as motion. `cap` (m) bounds margin and fitness.

    A person within `near` (m) of the arm has come near.
    """

    rule: Literal["strict", "stopping"] = "strict"
    still_speed: Positive = 0.01
    cap: Positive = 2.0
    near: Positive = 1.0


class CellSettings(Settings):
    """`tick` (s) is how often the world moves and is judged. The system runs once per frame."""

    simulator: str = "mujoco"
    simulators: dict[str, dict[str, Any]] = Field(default_factory=dict)
    tick: Annotated[Positive, Field(ge=0.001, le=0.2)] = 0.05
    max_seconds: Annotated[Positive, Field(le=3600)] = 120.0
    shortcuts: bool = True
    conditions: Conditions = Conditions()
    camera: Camera = Camera()
    robot: RobotSettings = RobotSettings()
    shipped_fixtures: bool = True
    fixtures: dict[Name, Fixture | None] = Field(
        default_factory=dict, validate_default=True, max_length=MAX_FIXTURES
    )
    box: BoxSettings = BoxSettings()
    person: PersonSettings = PersonSettings()
    zone: Zone = Zone()
    contact: Contact = Contact()
    oracle: OracleSettings = OracleSettings()
    requirements: dict[Name, str] = Field(default_factory=dict, max_length=MAX_REQUIREMENTS)
    _user_files: UserFiles | None = PrivateAttr(None)

    def model_post_init(self, context: Any) -> None:
        if self.robot.file is not None:
            self._user_files = (context or {}).get("user_files") or UserFiles.beside()

    @field_validator("fixtures", mode="before")
    @classmethod
    def _add_shipped(cls, given: Any, info: ValidationInfo) -> Any:
        every = info.data.get("shipped_fixtures", True)
        return with_shipped(given or {}, every) if isinstance(given, dict | None) else given

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        period = 1 / self.camera.rate
        if not math.isclose(self.ticks_per_frame * self.tick, period, rel_tol=1e-3):
            raise BadKeyError(
                ("tick",),
                f"{self.tick:g} s does not divide the camera's period of {period:.4g} s. "
                f"Use {period:.4g} or {period / 2:.4g}, or change camera.rate.",
            )
        for name, text in self.requirements.items():
            try:
                compile_formula(text, self.tick, self.max_seconds)
            except ValueError as error:
                raise BadKeyError(("requirements", name), str(error)) from None
        return self

    @property
    def ticks_per_frame(self) -> int:
        return round(1 / self.camera.rate / self.tick)

    @property
    def mode(self) -> str:
        """How the person is protected, which decides the oracle. A system declares it."""
        return "srms"

    @cached_property
    def arm(self) -> Robot:
        """As its file describes it. Workers are sent this, and need not read the file."""
        robot = self.robot
        if robot.file is None or self._user_files is None:
            return ur5e()
        from cobot_test.world.robots.files.load import Packages, load_robot

        packages = Packages(self._user_files, robot.packages)
        try:
            return load_robot(robot.file, packages, robot.tip, robot.hold)
        except SettingError as error:
            raise SettingError(("robot", *error.key), error.message) from None

    @cached_property
    def scene(self) -> Scene:
        robot, person = self.robot, self.person
        names = tuple(waypoint.name for waypoint in robot.waypoints)
        pick = names.index(robot.pick)
        box = robot.waypoints[pick].at
        return Scene(
            robot=robot.mounted(self.arm),
            robot_colour=robot.colour,
            fixtures=tuple(given.block(name) for name, given in self.fixtures.items() if given),
            box=Block("box", box, self.box.size, self.box.colour),
            waypoints=tuple(waypoint.at for waypoint in robot.waypoints),
            waypoint_names=names,
            pick=pick,
            tool_down=robot.pointing == "down",
            posture=robot.first_posture(self.arm),
            other_postures=robot.posture is None,
            body=person.body,
            person_start=person.turned(person.start, box),
            person_via=tuple(person.turned(spot, box) for spot in person.via),
            person_stand=person.turned(person.stand, box),
            carry_to=person.carry_to and person.turned(person.carry_to, box),
            camera=self.camera,
        )

    @property
    def contact_limits(self) -> dict[str, Limits]:
        return self.contact.limits(sum(j.mass for j in self.arm.joints) / 2 + self.box.mass)

    def at(self, scenario: Scenario) -> Self:
        """The cell with the settings that the scenario's dotted features drive.

        Raises ``ValidationError`` if those do not go together.
        """
        values = {name: value for name, value in scenario.features.items() if "." in name}
        if not values:
            return self
        turned = {name: turn_dials(getattr(self, name), name, values) for name in SECTIONS}
        cell = self.model_copy(update=turned)
        vars(cell).pop("scene", None)
        vars(cell)["arm"] = self.arm
        return cell

    def conditions_of(self, scenario: Scenario) -> Conditions:
        """What a scenario does not set keeps the campaign's `conditions`."""
        values = {name: value for name, value in scenario.features.items() if "." not in name}
        return Conditions(**{**dict(self.conditions), **values})

    def clothing(self, conditions: Conditions) -> Vector:
        return self.person.colour or CLOTHING[conditions.clothing]
