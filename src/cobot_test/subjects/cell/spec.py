"""The ``subject`` section of a campaign on the cell."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import SerializeAsAny, ValidationError, ValidationInfo, field_validator

from cobot_test.core.errors import InputError, SettingError, suggest
from cobot_test.core.features import Space
from cobot_test.core.origin import Origin
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import BadKeyError, first_problem, fold
from cobot_test.subjects.cell import phrases, preflight
from cobot_test.subjects.cell.conditions import Conditions, arrival_gap
from cobot_test.subjects.cell.settings import RULES, CellSettings
from cobot_test.subjects.cell.simulators import choice
from cobot_test.subjects.cell.simulators.simulator import SIMULATORS, Simulator
from cobot_test.subjects.cell.systems.specs import ReferenceSpec
from cobot_test.subjects.cell.systems.system import SYSTEMS, SystemSpec
from cobot_test.subjects.subject import Check, Review, Subject, SubjectSpec


class CellSpec(SubjectSpec, CellSettings):
    system: SerializeAsAny[SystemSpec] = ReferenceSpec()

    @field_validator("simulator")
    @classmethod
    def _spell_simulator(cls, name: str) -> str:
        try:
            return SIMULATORS.spell(name)
        except InputError as error:
            raise ValueError(str(error)) from None

    @field_validator("system", mode="before")
    @classmethod
    def _choose_system(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        key = next((k for k in data if fold(k) == "kind"), "kind")
        try:
            kind = SYSTEMS.spell(str(data.get(key, "reference")))
            spec = SYSTEMS.load(kind, (info.context or {}).get("origin"))
        except InputError as error:
            raise BadKeyError((key,), str(error)) from None
        if not (isinstance(spec, type) and issubclass(spec, SystemSpec)):
            remedy = f"Write 'kind: python' and 'call: {kind}'."
            raise BadKeyError((key,), f"'{kind}' is no kind of system. {remedy}")
        return spec.model_validate({**data, key: kind}, context=info.context)

    def build(self, origin: Origin) -> Subject:
        from cobot_test.subjects.cell.subject import Cell

        system = self.system.build(origin, self.shortcuts)
        return Cell(self, self.system, self.build_simulator(origin), system)

    def build_simulator(self, origin: Origin) -> Simulator:
        return choice.builder(self, origin)(self.scene)

    def verify(self, space: Space, origin: Origin) -> None:
        ignored = self.system.ignored_features()
        for name, feature in space.items():
            key = ("features", name)
            if name not in Conditions.model_fields:
                remedy = suggest(name, Conditions.model_fields)
                raise SettingError(key, f"the cell has no such feature. {remedy}")
            if name in ignored:
                raise SettingError(key, f"it cannot act on this system. {ignored[name]}")
            for value in feature.choices or feature.bounds:
                try:
                    Conditions(**{name: value})
                except ValidationError as error:
                    raise SettingError(key, first_problem(error).message) from None
        speeds = space.get("robot_speed")
        slowest = min(map(float, speeds.choices or speeds.bounds)) if speeds else None
        if (slowest or self.conditions.robot_speed) <= self.oracle.still_speed:
            raise SettingError(
                ("oracle", "still_speed"),
                f"at {self.oracle.still_speed:g} m/s, the slowest robot would count as standing "
                "still and could never fail. Lower it, or raise robot_speed.",
            )
        choice.verify(self, origin)
        self.system.verify(origin)

    def fingerprint(self, origin: Origin) -> dict[str, str]:
        hashes = {"scene": hashlib.sha256(repr(self.scene).encode()).hexdigest()}
        return hashes | choice.fingerprint(self, origin) | self.system.fingerprint(origin)

    def repeatable(self) -> bool:
        return self.deterministic and choice.repeatable(self) and self.system.repeatable()

    def max_workers(self) -> int | None:
        limits = self.system.max_workers(), choice.max_workers(self)
        return min((limit for limit in limits if limit), default=None)

    def defaults(self) -> Mapping[str, Value]:
        return dict(self.conditions)

    def derived(self, scenario: Scenario) -> Mapping[str, float]:
        conditions = self.conditions_of(scenario)
        gap = arrival_gap(self.scene, conditions)
        return {"arrival_gap": gap, "brightness": sum(conditions.light) / 3}

    def failure_features(self) -> Mapping[str, tuple[float, float]]:
        return {
            "arrival_gap": (-10.0, 10.0),
            "closest": (0.0, 0.5),
            "detection_delay": (0.0, 7.5),
            "missed_share": (0.0, 1.0),
        }

    def phrases(self) -> Mapping[str, tuple[str, str]]:
        return {**phrases.QUANTITIES, **{k: (words, "") for k, words in phrases.MECHANISMS.items()}}

    def objectives(self) -> Sequence[str]:
        return ("fitness", "closest")

    def preflight(self, nominal: Scenario) -> Mapping[str, Scenario]:
        return preflight.scenarios(self, nominal)

    def judge_preflight(self, name: str, outcome: Outcome) -> Check:
        return Check(name, preflight.problem(name, outcome))

    def review(self, outcomes: Sequence[Outcome]) -> Review:
        judged = [outcome for outcome in outcomes if outcome.verdict.judged]

        def count(measure: str) -> int:
            return sum(bool(outcome.measures.get(measure)) for outcome in judged)

        warnings = self.system.warnings(outcomes)
        if judged and not count("task_done"):
            warnings.append(
                f"The robot never did its task in {len(judged)} scenarios. An arm that does not "
                "work endangers nobody, so passes here say little."
            )
        if judged and not count("exposed"):
            warnings.append("The person never came near the arm, so nothing was tested.")
        counts = {
            "person came near": count("exposed"),
            "robot did its task": count("task_done"),
            "needless stops": count("needless_stop"),
        }
        return Review(f"{self.oracle.rule} ({RULES[self.oracle.rule]})", warnings, counts)
