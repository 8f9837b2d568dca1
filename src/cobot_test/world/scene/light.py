"""The light in a workplace."""

from dataclasses import dataclass

from cobot_test.core.arrays import Vector


@dataclass(frozen=True)
class Light:
    """A distant light. `direction` points towards it, and `colour` is RGB, with 1 as full light."""

    direction: Vector
    colour: Vector
    shadows: bool = False


@dataclass(frozen=True)
class Lighting:
    ambient: Vector
    lights: tuple[Light, ...]
