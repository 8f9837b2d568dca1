"""The cell's settings that a feature can drive, by dotted keys such as ``camera.position.z``."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from cobot_test.core.scenario import Value
from cobot_test.core.settings import Settings

SECTIONS = ("camera", "robot", "fixtures", "box", "person", "zone", "contact")
# These say what the cell is made of or how time passes in it, and hold for a whole campaign.
_FIXED = {
    "camera.rate",
    *(f"robot.{key}" for key in ("file", "packages", "tip", "hold", "pick", "pointing")),
}
Section = TypeVar("Section")


def read_dials(settings: Settings) -> dict[str, Value]:
    """Every key that can be driven, with its present value."""
    return {k: v for name in SECTIONS for k, v in _leaves(getattr(settings, name), name)}


def turn_dials(section: Section, key: str, values: Mapping[str, Value]) -> Section:
    """A copy of the section at `key`, with the values whose keys lie below it, checked again."""
    if key in values:
        return values[key]  # type: ignore[return-value]
    if not any(name.startswith(f"{key}.") for name in values):
        return section
    turned = [turn_dials(part, f"{key}.{name}", values) for name, part in _parts(section, key)]
    if isinstance(section, Settings):
        fields = type(section).model_fields
        return type(section)(**dict(zip(fields, turned, strict=True)))
    if isinstance(section, dict):
        return dict(zip(section, turned, strict=True))  # type: ignore[return-value]
    return tuple(turned)  # type: ignore[return-value]


def _leaves(section: Any, key: str) -> Iterator[tuple[str, Value]]:
    if key in _FIXED or key.endswith(".name"):
        return
    if isinstance(section, Value):
        yield key, section
    for name, part in _parts(section, key):
        yield from _leaves(part, f"{key}.{name}")


def _parts(section: Any, key: str) -> list[tuple[str, Any]]:
    """Coordinates are x, y, z; colours r, g, b; waypoints go by name, and other lists from 1."""
    if isinstance(section, Settings):
        return [(name, getattr(section, name)) for name in type(section).model_fields]
    if isinstance(section, dict):
        return list(section.items())
    if not isinstance(section, tuple):
        return []
    if key.endswith((".posture", ".via", ".waypoints")):
        return [(getattr(item, "name", str(n)), item) for n, item in enumerate(section, 1)]
    return list(zip("rgb" if key.endswith(".colour") else "xyz", section, strict=False))
