"""From a stack's stop signals and speed scales to a share of the speed. It needs no ROS."""

import re
from typing import Any

import numpy as np

from cobot_test.core.errors import CannotRunError, suggest
from cobot_test.core.settings import fold
from cobot_test.ros.stack.answer_topic import AnswerTopic
from cobot_test.world.systems.system import SystemFaultError


def value_at(message: Any, path: str, topic: str) -> Any:
    """What a path such as ``state.speeds[0]`` names."""
    for name, index in re.findall(r"(\w+)(?:\[(\d+)\])?", path):
        if not hasattr(message, name):
            fields: dict[str, str] = getattr(message, "get_fields_and_field_types", dict)()
            raise CannotRunError(f"{topic} has no field '{name}' there. {suggest(name, fields)}")
        message = getattr(message, name)
        if index and not (hasattr(message, "__len__") and int(index) < len(message)):
            raise SystemFaultError(f"sent a message on {topic} with no {name}[{index}]")
        message = message[int(index)] if index else message
    return message


def scale_of(value: Any, answer: AnswerTopic) -> float:
    if isinstance(value, bytes):  # the type `byte`
        value = value[0]
    if answer.range is None:
        stops = answer.stop_when if isinstance(answer.stop_when, tuple) else (answer.stop_when,)
        plain = isinstance(value, str | int | float | np.generic)
        # A stop that could never be equal to the value would read as "go" for ever.
        if not plain or any(isinstance(stop, str) != isinstance(value, str) for stop in stops):
            raise CannotRunError(
                f"{answer.topic} holds a {type(value).__name__} there, which is never "
                f"{answer.stop_when!r}. Correct the answer's 'field' or 'stop_when'."
            )
        if isinstance(value, str):
            return float(fold(value) not in map(fold, stops))
        return float(value not in stops)
    if isinstance(value, bool) or not isinstance(value, int | float | np.number):
        raise CannotRunError(
            f"{answer.topic} holds a {type(value).__name__} there, which is no speed. Correct the "
            "answer's 'field', or give 'stop_when' in place of 'range'."
        )
    still, full = answer.range
    for end, share in ((still, 0.0), (full, 1.0)):
        if value in (end, float(np.float32(end))):  # 32 bits cannot hold an end such as 0.1
            return share
    scale = (float(value) - still) / (full - still)
    if not 0 <= scale <= 1:
        raise SystemFaultError(
            f"sent {value:g} on {answer.topic}, outside its range {still:g} to {full:g}"
        )
    return scale
