"""The kinds of sensor that a workplace can have."""

from typing import Annotated, Any

from pydantic import ValidationInfo, WrapValidator

from cobot_test.core.errors import suggest
from cobot_test.core.settings import BadKeyError, fold
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.scanner import Curtain, Scanner

KINDS: dict[str, type[Camera | Scanner | Curtain]] = {
    "camera": Camera,
    "scanner": Scanner,
    "curtain": Curtain,
}


def _of_its_kind(given: Any, _: Any, info: ValidationInfo) -> Any:
    """Pydantic's own choice among classes would put the class's name into the key of an error."""
    if isinstance(given, Camera | Scanner | Curtain):
        return given
    if not isinstance(given, dict):
        raise ValueError("write a sensor's keys and values here, beginning with 'kind: camera'.")
    key = next((key for key in given if fold(key) == "kind"), None)
    if key is None:
        raise BadKeyError(("kind",), f"this key is missing. Use one of: {', '.join(KINDS)}.")
    if fold(given[key]) not in KINDS:
        raise BadKeyError((key,), f"'{given[key]}' is not known. {suggest(given[key], KINDS)}")
    return KINDS[fold(given[key])].model_validate(given, context=info.context)


Sensor = Annotated[Camera | Scanner | Curtain, WrapValidator(_of_its_kind)]
