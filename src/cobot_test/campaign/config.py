"""What a campaign file holds."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PrivateAttr,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from cobot_test.campaign.constraints import MAX_CONSTRAINTS, Constraints
from cobot_test.campaign.criteria import Acceptance, CheckSettings
from cobot_test.campaign.relations import MAX_RELATIONS, Relation, RelationSettings
from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import BadKeyError, Count, Positive, Settings, Whole, spelt_as
from cobot_test.search.strategy import STRATEGIES
from cobot_test.subjects.abilities import ImpliesFeatures
from cobot_test.subjects.subject import SUBJECTS, SubjectSpec

FILE_VERSION = 1
MAX_FEATURES = 200
MAX_DESIGN_KEYS = 50
MAX_DEFAULT_EXPERIMENTS = 1000
# The columns that results.csv has for every subject.
RESERVED = frozenset(
    {"id", "verdict", "margin", "mechanism", "vacuous", "wall_clock", "duplicate_of", "reason"}
)


class Search(Settings):
    """How scenarios are chosen.

    Attributes:
        strategy: a name, or ``module:Class``.
        budget: exactly this many tests are recorded.
        seed: with a deterministic subject, this and the file decide every test.
        objective: the measure that `ga`, `es`, `sa` and `map_elites` minimise.
        time_limit: the seconds after which a run starts no more tests.
        settings: each strategy's own under its name, so that one file serves them all.
    """

    strategy: str = "discover"
    budget: Count = 400
    seed: Annotated[Whole, Field(ge=0)] = 0
    objective: str = "margin"
    time_limit: Positive | None = None
    settings: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @field_validator("strategy")
    @classmethod
    def _spell_strategy(cls, name: str) -> str:
        try:
            return STRATEGIES.spell(name)
        except InputError as error:
            raise ValueError(str(error)) from None

    @field_validator("settings", mode="before")
    @classmethod
    def _spell_settings(cls, settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        spelt = {}
        for name, values in settings.items():
            if not isinstance(values, dict):
                remedy = f"Put it under a strategy's name, as in 'ga: {{{name}: {values}}}'."
                raise BadKeyError((name,), f"this setting belongs to no strategy. {remedy}")
            try:
                known = STRATEGIES.spell(name)
            except InputError as error:
                raise BadKeyError((name,), str(error)) from None
            if known in spelt:
                raise BadKeyError((name,), "this key is given twice. Keep one.")
            spelt[known] = values
        return spelt

    @classmethod
    def remedy_for_key(cls, key: str) -> str:
        remedy = super().remedy_for_key(key)
        if remedy.startswith("Use one of"):
            remedy += f" A strategy's own setting goes in search.settings.STRATEGY.{key}."
        return remedy


class Causes(Settings):
    """`budget` is of simulations beyond the search's own; by default as many, up to 1,000."""

    budget: Annotated[Whole, Field(ge=0)] | None = None


def causes_budget(campaign: Mapping[str, Any]) -> int:
    """The budget for causes in a resolved campaign: its own, or the search's up to a limit."""
    budget = campaign.get("causes", {}).get("budget")
    return min(campaign["search"]["budget"], MAX_DEFAULT_EXPERIMENTS) if budget is None else budget


def check_version(found: int, read: int) -> int:
    if found != read:
        remedy = "Upgrade cobot-test." if found > read else f"Use {read}."
        raise ValueError(f"found {found}, and this release reads {read}. {remedy}")
    return found


class DesignRange(Feature):
    """The values that `tune` may give a setting. A choice may be a list or a whole section."""

    @field_validator("choices")
    @classmethod
    def _check_choices(cls, choices: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        if choices is not None and not choices:
            raise ValueError("the list is empty. Give at least one choice.")
        for index, choice in enumerate(choices or ()):
            if choices and choice in choices[:index]:
                raise BadKeyError((index,), f"{choice!r} is listed twice. Keep one.")
            try:
                json.dumps(choice, allow_nan=False)
            except (TypeError, ValueError):
                problem = f"found {choice!r}. Use words, finite numbers, lists or sections."
                raise BadKeyError((index,), problem) from None
        return choices and tuple(json.loads(json.dumps(choices)))


class Campaign(Settings):
    """A campaign file.

    Attributes:
        version: the version of the file format.
        name: shown in results, and the name of the default result folder.
        features: what varies between scenarios, by name.
        constraints: expressions that a scenario must meet. One that does not is `invalid`.
        subject: what the scenarios are run against.
        search: how scenarios are chosen.
        causes: how much may be simulated to explain failures.
        relations: metamorphic relations, by name.
        acceptance: what ``run --gate`` demands.
        check: how ``check`` runs a saved failure.
        paths: folders in which files and modules are looked up before this file's own.
        design: the settings that `tune` may change, by their dotted keys. `run` ignores it.
    """

    version: Whole = FILE_VERSION
    name: str = Field("campaign", coerce_numbers_to_str=True)
    paths: tuple[str, ...] = ()
    features: dict[str, Feature] = Field(default_factory=dict)
    constraints: tuple[str, ...] = ()
    subject: SerializeAsAny[SubjectSpec]
    search: Search = Search()
    causes: Causes = Causes()
    relations: dict[str, RelationSettings] = Field(default_factory=dict)
    acceptance: Acceptance = Acceptance()
    check: CheckSettings = CheckSettings()
    design: dict[str, DesignRange] = Field(default_factory=dict, max_length=MAX_DESIGN_KEYS)

    _implied: tuple[str, ...] = PrivateAttr(())

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        return check_version(version, FILE_VERSION)

    @field_validator("features", mode="before")
    @classmethod
    def _allow_no_features(cls, features: Any) -> Any:
        return {} if features is None else features

    @field_validator("features")
    @classmethod
    def _check_features(cls, features: dict[str, Feature]) -> dict[str, Feature]:
        for name in features:
            if not name.strip() or name.lower() in RESERVED:
                raise BadKeyError((name,), f"'{name}' cannot name a column of results. Rename it.")
        return features

    @field_validator("constraints", mode="before")
    @classmethod
    def _list_constraints(cls, texts: Any) -> Any:
        texts = [texts] if isinstance(texts, str) else [] if texts is None else texts
        if not isinstance(texts, list | tuple) or len(texts) > MAX_CONSTRAINTS:
            raise ValueError(f"give a list of at most {MAX_CONSTRAINTS}, such as [a < b, b < 2].")
        return texts

    @field_validator("relations", mode="before")
    @classmethod
    def _check_relations(cls, relations: Any) -> Any:
        relations = {} if relations is None else relations
        if not isinstance(relations, dict) or len(relations) > MAX_RELATIONS:
            example = "'NAME: {change: {wait: wait + 5}}'"
            raise ValueError(f"give at most {MAX_RELATIONS}, each under its name, as {example}.")
        return relations

    @field_validator("design", mode="before")
    @classmethod
    def _allow_no_design(cls, design: Any) -> Any:
        return {} if design is None else design

    @field_validator("subject", mode="before")
    @classmethod
    def _choose_subject(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        key = spelt_as("kind", data)
        if key not in data:
            raise ValueError(f"'kind' is missing. Add one of: {', '.join(SUBJECTS.names())}.")
        try:
            kind = SUBJECTS.spell(str(data[key]))
            spec = SUBJECTS.load(kind, (info.context or {}).get("user_files"))
        except InputError as error:
            raise BadKeyError((key,), str(error)) from None
        if not (isinstance(spec, type) and issubclass(spec, SubjectSpec)):
            raise BadKeyError((key,), f"'{kind}' is no SubjectSpec. Name a subclass of it.")
        return spec.model_validate({**data, key: kind}, context=info.context)

    @model_validator(mode="after")
    def _add_implied_features(self) -> Self:
        if isinstance(self.subject, ImpliesFeatures):
            implied = self.subject.implied_features(list(self.features))
            self.features.update(implied)
            self._implied = tuple(implied)
        if not self.features and "features" not in self.model_fields_set:
            raise BadKeyError(("features",), "this key is missing. Add it.")
        if not 1 <= (count := len(self.features)) <= MAX_FEATURES:
            raise BadKeyError(("features",), f"found {count} features. Give 1 to {MAX_FEATURES}.")
        return self

    @model_validator(mode="after")
    def _check_expressions(self) -> Self:
        if self.constraints:
            _ = self.nominal
        _ = self.metamorphic
        self.check.verify(self.space)
        return self

    @property
    def implied(self) -> tuple[str, ...]:
        """The features that the subject has added to the file's own."""
        return self._implied

    @cached_property
    def space(self) -> Space:
        return Space(self.features)

    @cached_property
    def limits(self) -> Constraints:
        return Constraints.parse(self.constraints, self.space)

    @cached_property
    def metamorphic(self) -> list[Relation]:
        return [Relation.parse(name, given, self.space) for name, given in self.relations.items()]

    @cached_property
    def nominal(self) -> Scenario:
        return self.limits.nominal(self.space, self.space.nominal(self.subject.defaults()))
