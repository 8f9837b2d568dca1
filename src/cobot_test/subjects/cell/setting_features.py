"""The cell's settings that a feature can drive, by dotted keys such as ``camera.position.z``."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from cobot_test.core.scenario import Value
from cobot_test.core.settings import Settings
from cobot_test.world.values import hex_colour

SECTIONS = (
    *("camera", "robot", "fixtures", "box", "person", "zone", "contact"),
    *("people", "sensors", "lights"),
)
# These say what the cell is made of, and hold for a whole campaign.
_FIXED = {
    f"robot.{key}" for key in ("file", "packages", "arguments", "tip", "hold", "pick", "pointing")
}
_FIXED_FIELDS = {"name", "kind", "file", "packages", "arguments", "texture"}
_FIXED_FIELDS |= {"entrances", "stations", "off_limits"}
_NUMBERED = (".posture", ".joints", ".distortion", ".camera_matrix")

Section = TypeVar("Section")


def drivable(settings: Settings) -> dict[str, Value]:
    """Every key that can be driven, with its present value."""
    return {k: v for name in SECTIONS for k, v in _leaves(getattr(settings, name), name)}


def driven(section: Section, key: str, values: Mapping[str, Value]) -> Section:
    """A copy of the section at `key`, with the values whose keys lie below it, checked again."""
    if key in values:
        return values[key]  # type: ignore[return-value]
    if not (values := {name: v for name, v in values.items() if name.startswith(f"{key}.")}):
        return section
    parts = [driven(part, f"{key}.{name}", values) for name, part in _parts(section, key)]
    if isinstance(section, Settings):
        fields = type(section).model_fields
        return type(section)(**dict(zip(fields, parts, strict=True)))
    if isinstance(section, dict):
        return dict(zip(section, parts, strict=True))  # type: ignore[return-value]
    return tuple(parts)  # type: ignore[return-value]


def _leaves(section: Any, key: str) -> Iterator[tuple[str, Value]]:
    if key in _FIXED:
        return
    if isinstance(section, Value):
        yield key, section
    elif key.startswith("people.") and key.endswith("_colour"):  # these can be names too
        yield key, hex_colour(section)
    for name, part in _parts(section, key):
        if not (isinstance(section, Settings) and name in _FIXED_FIELDS):
            yield from _leaves(part, f"{key}.{name}")


def _parts(section: Any, key: str) -> list[tuple[str, Any]]:
    """Coordinates are x, y, z; colours r, g, b; waypoints go by name, and other lists from 1."""
    if isinstance(section, Settings):
        return [(name, getattr(section, name)) for name in type(section).model_fields]
    if isinstance(section, dict):
        return list(section.items())
    if not isinstance(section, tuple):
        return []
    numbers = all(isinstance(item, Value) for item in section)
    if not numbers or len(section) > 3 or key.endswith(_NUMBERED):
        return [(getattr(item, "name", None) or str(n), item) for n, item in enumerate(section, 1)]
    return list(zip("rgb" if key.endswith("colour") else "xyz", section, strict=False))
