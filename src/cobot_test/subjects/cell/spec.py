"""The ``subject`` section of a campaign on the cell."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import SerializeAsAny, ValidationError, ValidationInfo, field_validator

from cobot_test.core.errors import InputError, SettingError
from cobot_test.core.features import Space
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import BadKeyError, spelt_as
from cobot_test.subjects.abilities import PreflightResult, Review, seconds_of
from cobot_test.subjects.cell import chosen_simulator as choice
from cobot_test.subjects.cell import phrases, preflight
from cobot_test.subjects.cell.attack_settings import AdversarySettings
from cobot_test.subjects.cell.conditions import arrival_gap
from cobot_test.subjects.cell.features import check_features
from cobot_test.subjects.cell.roles import SETTINGS
from cobot_test.subjects.cell.setting_features import read_dials
from cobot_test.subjects.cell.settings import RULES, CellSettings
from cobot_test.subjects.roles import Role, Roles
from cobot_test.subjects.subject import Subject, SubjectSpec
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.paper_scene import Scene
from cobot_test.world.robots.robot import LIGHTEST
from cobot_test.world.simulators.simulator import SIMULATORS, Simulator
from cobot_test.world.systems.specs import ReferenceSpec
from cobot_test.world.systems.system import SYSTEMS, SystemSpec

if TYPE_CHECKING:
    from PIL.Image import Image

LAYOUTS = 100


class CellSpec(SubjectSpec, CellSettings):
    system: SerializeAsAny[SystemSpec] = ReferenceSpec()
    adversary: AdversarySettings = AdversarySettings()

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
        key = spelt_as("kind", data)
        try:
            kind = SYSTEMS.spell(str(data.get(key, "reference")))
            spec = SYSTEMS.load(kind, (info.context or {}).get("user_files"))
        except InputError as error:
            raise BadKeyError((key,), str(error)) from None
        if not (isinstance(spec, type) and issubclass(spec, SystemSpec)):
            remedy = f"Write 'kind: python' and 'call: {kind}'."
            raise BadKeyError((key,), f"'{kind}' is no kind of system. {remedy}")
        return spec.model_validate({**data, key: kind}, context=info.context)

    @property
    def mode(self) -> str:
        return self.system.mode

    def build(self, user_files: UserFiles) -> Subject:
        from cobot_test.subjects.cell.frame_hooks import Taps
        from cobot_test.subjects.cell.subject import Cell

        system = self.system.build(user_files, self.shortcuts)
        rebuild = choice.builder(self, user_files)
        taps = Taps(self.adversary, self.system, user_files)
        return Cell(self, self.system, rebuild(self.scene), system, rebuild=rebuild, taps=taps)

    def build_simulator(self, user_files: UserFiles) -> Simulator:
        return choice.builder(self, user_files)(self.scene)

    def verify(self, space: Space, user_files: UserFiles) -> None:
        if self.mode == "pfl" and self.oracle.rule != "strict":
            raise SettingError(("oracle", "rule"), "the mode 'pfl' has no zone. Remove this key.")
        if self.mode == "pfl" and self.contact.robot_mass is None:
            self._verify_masses()
        check_features(self, space, self.system.ignored_features())
        if self.scene != Scene():  # the shipped scene is sound, and checking takes a second
            from cobot_test.subjects.cell.feasibility import check_scene

            check_scene(self.scene)
        choice.verify(self, user_files, space)
        self.system.verify(user_files)
        self.adversary.verify(self.system, self.conditions, space, user_files)

    def rule_out(self, scenario: Scenario) -> str | None:
        from cobot_test.subjects.cell.feasibility import impossible

        return impossible(self, scenario)

    def layouts(self, space: Space, seed: int) -> list[Scene]:
        """The cell's own scene, and a sample of the others that the features make of it."""
        drawn = space.sample(np.random.default_rng(seed), LAYOUTS)
        scenes = (self.at(scenario).scene for scenario in drawn if not self.rule_out(scenario))
        return list(dict.fromkeys([self.scene, *scenes]))

    def preview(self, scenario: Scenario, user_files: UserFiles) -> "Image":
        from cobot_test.subjects.cell.preview import draw_preview

        cell = self.at(scenario)
        with closing(cell.build_simulator(user_files)) as simulator:
            return draw_preview(cell, cell.conditions_of(scenario), simulator)

    def fingerprint(self, user_files: UserFiles) -> dict[str, str]:
        # Stored folders resume only while this holds: give a new field of a scene ``repr=False``.
        hashes = {"scene": hashlib.sha256(repr(self.scene).encode()).hexdigest()}
        hashes |= self.adversary.fingerprint(self.system, user_files)
        return hashes | choice.fingerprint(self, user_files) | self.system.fingerprint(user_files)

    def roles(self, user_files: UserFiles) -> Roles:
        """The scene's hash adds only the robot's file to what the settings say."""
        own = ["scene", *self.system.fingerprint(user_files)]
        others = self.adversary.fingerprint(self.system, user_files)
        others |= choice.fingerprint(self, user_files)
        files = dict.fromkeys(own, Role.SYSTEM) | dict.fromkeys(others, Role.CONDITIONS)
        return Roles(SETTINGS, files)

    def repeatable(self) -> bool:
        return self.deterministic and choice.repeatable(self) and self.system.repeatable()

    def max_workers(self) -> int | None:
        limits = self.system.max_workers(), choice.max_workers(self)
        return min((limit for limit in limits if limit), default=None)

    def defaults(self) -> Mapping[str, Value]:
        return dict(self.conditions) | read_dials(self)

    def derived(self, scenario: Scenario) -> Mapping[str, float]:
        conditions = self.conditions_of(scenario)
        try:
            scene = self.at(scenario).scene
        except ValidationError:  # the scenario is invalid, and no rule is about it
            scene = self.scene
        gap = arrival_gap(scene, conditions)
        return {"arrival_gap": gap, "brightness": sum(conditions.light) / 3}

    def failure_features(self) -> Mapping[str, tuple[float, float]]:
        return {
            "arrival_gap": (-10.0, 10.0),
            "closest": (0.0, 0.5),
            "detection_delay": (0.0, 7.5),
            "missed_share": (0.0, 1.0),
        }

    def phrases(self) -> Mapping[str, tuple[str, str]]:
        broken = {
            f"broke_{name}": f"the requirement '{name}' was broken" for name in self.requirements
        }
        mechanisms = phrases.MECHANISMS | broken
        return {**phrases.QUANTITIES, **{k: (words, "") for k, words in mechanisms.items()}}

    def objectives(self) -> Sequence[str]:
        return ("fitness", "closest", *(f"margin_{name}" for name in self.requirements))

    def timing(self) -> Mapping[str, float]:
        return {"human_wait": 0.25, "robot_wait": 1.0}  # unequal, as only their difference counts

    def cycle_time(self, scenario: Scenario, outcome: Outcome) -> float | None:
        ended = seconds_of(outcome)
        return None if ended is None else ended - self.conditions_of(scenario).robot_wait

    def preflight(self, nominal: Scenario) -> Mapping[str, Scenario]:
        return preflight.scenarios(self, nominal)

    def judge_preflight(self, name: str, outcome: Outcome) -> PreflightResult:
        return PreflightResult(name, preflight.problem(name, outcome))

    def doubt(self, outcome: Outcome) -> str:
        passed = outcome.verdict in (Verdict.PASS, Verdict.FALSE_FAIL)
        return self.system.doubt(outcome) if passed else ""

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
        tested = {name: count(f"tested_{name}") for name in self.requirements}
        for name in self.requirements:
            if judged and not tested[name]:
                warnings.append(
                    f"The requirement '{name}' was never put to the test: no episode needed each "
                    "of its parts, lasted until its window, and showed the detections that it "
                    "names. Widen the features until its premise holds, or drop a needless part."
                )
            margins = [outcome.measures.get(f"margin_{name}") for outcome in judged]
            counts[f"broke {name}"] = sum(float(margin or 0) < 0 for margin in margins)
        return Review(self._oracle_in_words(), warnings, counts, tested)

    def _verify_masses(self) -> None:
        """An arm that seems lighter than it is would be allowed to hit harder than it may."""
        for joint in self.arm.joints:
            if joint.mass <= LIGHTEST:
                raise SettingError(
                    ("contact", "robot_mass"),
                    f"the speed limits of 'pfl' depend on the arm's mass, and its file gives "
                    f"'{joint.link}' none, or at most {LIGHTEST:g} kg. Set this key to half the "
                    "mass of the moving links, plus the load.",
                )

    def _oracle_in_words(self) -> str:
        if self.mode == "pfl":
            return "pfl (no contact above the body region's speed limit)"
        mode = "ssm, " if self.mode == "ssm" else ""
        return f"{mode}{self.oracle.rule} ({RULES[self.oracle.rule]})"
