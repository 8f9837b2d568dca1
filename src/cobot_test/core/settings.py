"""The base of everything that a campaign file can set."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from cobot_test.core.errors import SettingError, suggest

UNKNOWN_KEY = "unknown key."


class BadKeyError(ValueError):
    """Raised in a validator to put the blame on a key below the one being validated."""

    def __init__(self, key: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.key = key


class UnknownKeyError(BadKeyError):
    """The section has no key of this name."""


def _refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{str(value).lower()} is not a number. Write a number such as 1.")
    return value


Number = Annotated[float, BeforeValidator(_refuse_bool)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Whole = Annotated[int, BeforeValidator(_refuse_bool)]
Count = Annotated[Whole, Field(ge=1)]


def fold(word: object) -> str:
    """A key or keyword as we spell it, whatever its letter case and separators."""
    return str(word).strip().lower().replace("-", "_").replace(" ", "_")


def spelt_as(word: Any, known: Iterable[Any]) -> Any:
    """The one of `known` that `word` names, whatever its case and separators; otherwise `word`."""
    alike = [name for name in known if fold(name) == fold(word)]
    return alike[0] if alike and word not in alike else word


class Settings(BaseModel):
    """Frozen settings that refuse unknown keys and forgive letter case in keys and keywords."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        folded: dict[str, Any] = {}
        for key, value in data.items():
            name = key if key in cls.model_fields else fold(key)
            field = cls.model_fields.get(name)
            if field is None:
                raise UnknownKeyError((key,), f"{UNKNOWN_KEY} {cls.remedy_for_key(name)}")
            if name in folded:
                raise BadKeyError((key,), "this key is given twice. Keep one.")
            if get_origin(field.annotation) is Literal and isinstance(value, str):
                words = {str(word): word for word in get_args(field.annotation)}
                if fold(value) not in words:
                    raise BadKeyError((key,), f"'{value}' is not known. {suggest(value, words)}")
                value = words[fold(value)]
            folded[name] = value
        return cls._with_implied(folded)

    @classmethod
    def _with_implied(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Adds the settings that follow from others. Keys and keywords are already folded."""
        return given

    @classmethod
    def remedy_for_key(cls, key: str) -> str:
        if key.isdigit():
            return "If this is the end of a number such as 0,5, write it with a point: 0.5."
        if ":" in key:
            return "Put a space after the colon."
        return suggest(key, cls.model_fields)


class PresetSettings(Settings):
    """Settings that a preset completes. A key that is given holds, even at its default's value.

    A stored campaign spells out every default, so it cannot show which keys were given.

    Attributes:
        overrule: the keys that overrule a preset with their default's value. It is filled in, so
            set it only beside a --set of such a key on a stored campaign.
    """

    PRESET_KEYS: ClassVar[tuple[str, ...]]  # those whose default is a choice, and not "unknown"
    SPELT_OUT: ClassVar[tuple[str, ...]]  # keys that only a stored campaign gives all at once

    overrule: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _note_given_defaults(self) -> Self:
        given, fields = self.model_fields_set, type(self).model_fields
        for key in self.overrule:
            if key not in self.PRESET_KEYS:
                raise BadKeyError(("overrule",), f"found '{key}'. {suggest(key, self.PRESET_KEYS)}")
        if "overrule" not in given and not self._is_stored():
            # It is not marked as set, so that a folder from before this key still resumes.
            self.__dict__["overrule"] = tuple(
                key
                for key in self.PRESET_KEYS
                if key in given and getattr(self, key) == fields[key].default
            )
        return self

    def _is_stored(self) -> bool:
        return self.model_fields_set.issuperset(self.SPELT_OUT)

    def chosen(self) -> dict[str, Any]:
        """The keys that no preset may change, with their values."""
        return {key: getattr(self, key) for key in self.overrule} | changed_keys(self)


def changed_keys(settings: Settings) -> dict[str, Any]:
    """The keys whose values are not the defaults."""
    return settings.model_dump(exclude_defaults=True, exclude={"overrule"})


def first_problem(error: Any, under: tuple[str | int, ...] = ()) -> SettingError:
    """The first complaint in a pydantic ``ValidationError``, in our words."""
    problem = error.errors()[0]
    key = (*under, *problem["loc"])
    cause = problem.get("ctx", {}).get("error")
    if cause is not None:
        return SettingError((*key, *getattr(cause, "key", ())), str(cause))
    if problem["type"] == "missing":
        return SettingError(key, "this key is missing. Add it.")
    given = problem["input"]
    found = "an empty value" if given is None else repr(given)[:80]
    if problem["type"] in ("model_type", "dict_type"):
        return SettingError(key, f"found {found}. Write keys and values here, as 'key: value'.")
    remedy = problem["msg"].replace("Input should", "It should").split(", unable to")[0]
    if problem["type"] in ("float_parsing", "int_parsing") and "," in str(given):
        remedy += ", with a decimal point and no comma"
    return SettingError(key, f"found {found}. {remedy}.")
