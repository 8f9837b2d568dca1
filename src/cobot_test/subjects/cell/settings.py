"""The cell's settings, apart from those of its system under test."""

import math
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import BadKeyError, Positive, Settings
from cobot_test.subjects.cell.camera import Camera
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.scene import Scene
from cobot_test.subjects.cell.zone import Zone

RULES = {
    "strict": "no motion while a person is inside the zone",
    "stopping": "braking begins within the reaction time of an intrusion, and the clearance holds",
}


class OracleSettings(Settings):
    """`still_speed` (m/s) and above counts as motion. `cap` (m) bounds margin and fitness.

    A person within `near` (m) of the arm has come near.
    """

    rule: Literal["strict", "stopping"] = "strict"
    still_speed: Positive = 0.01
    cap: Positive = 2.0
    near: Positive = 1.0


class RobotSettings(Settings):
    """`deceleration` (m/s²) is what the arm's fastest link really achieves."""

    deceleration: Positive = 10 / 3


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
    zone: Zone = Zone()
    oracle: OracleSettings = OracleSettings()

    @model_validator(mode="after")
    def _check_tick(self) -> Self:
        period = 1 / self.camera.rate
        if not math.isclose(self.ticks_per_frame * self.tick, period, rel_tol=1e-3):
            raise BadKeyError(
                ("tick",),
                f"{self.tick:g} s does not divide the camera's period of {period:.4g} s. "
                f"Use {period:.4g} or {period / 2:.4g}, or change camera.rate.",
            )
        return self

    @property
    def ticks_per_frame(self) -> int:
        return round(1 / self.camera.rate / self.tick)

    @cached_property
    def scene(self) -> Scene:
        return Scene(camera=self.camera)

    def conditions_of(self, scenario: Scenario) -> Conditions:
        """What a scenario does not set keeps the campaign's `conditions`."""
        return Conditions(**{**dict(self.conditions), **scenario.features})
