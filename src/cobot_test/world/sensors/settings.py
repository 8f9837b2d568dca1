"""The keys that every kind of sensor has."""

from typing import Annotated, ClassVar, Self

from pydantic import Field

from cobot_test.core.settings import NonNegative, Number, Positive, Settings

NEVER = 86_400.0  # s; later than any episode ends. It is a number so that a feature can drive it.

Degrees = Annotated[Number, Field(ge=-360, le=360)]
Rate = Annotated[Positive, Field(ge=0.01, le=200)]
Delay = Annotated[NonNegative, Field(le=5)]


class SensorSettings(Settings):
    """The faults of a sensor's timing. By default it has none.

    Attributes:
        delay: seconds until a reading arrives. It keeps the stamp of when it was taken.
        dropped: the share of readings that are lost.
        dead_from: the time from which it sends nothing.
        frozen_from: the time from which it repeats its last reading, with new stamps.
    """

    delay: Delay = 0.0
    dropped: Annotated[NonNegative, Field(lt=1)] = 0.0
    dead_from: NonNegative = NEVER
    frozen_from: NonNegative = NEVER

    FAULTS: ClassVar[tuple[str, ...]] = ("delay", "dropped", "dead_from", "frozen_from", "noise")

    @property
    def faultless(self) -> Self:
        """The same sensor without its faults. That is all a simulator needs to know of it."""
        fields = type(self).model_fields
        return self.model_copy(update={name: fields[name].default for name in self.FAULTS})

    # Pydantic's own would also compare the arrays that cached properties keep.
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def _values(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in type(self).model_fields)
