"""The ``subject`` section of a campaign on the cell."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import SerializeAsAny, ValidationError, ValidationInfo, field_validator

from cobot_test.core.errors import InputError, SettingError, under
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import BadKeyError, spelt_as
from cobot_test.subjects.abilities import Exposed, PreflightResult, Review, seconds_of
from cobot_test.subjects.cell import (
    chosen_simulator,
    design,
    encounters,
    phrases,
    preflight,
    roaming,
)
from cobot_test.subjects.cell.arrangement import LOOK, PREFLIGHT
from cobot_test.subjects.cell.attack_settings import AdversarySettings
from cobot_test.subjects.cell.conditions import arrival_gap
from cobot_test.subjects.cell.features import check_features
from cobot_test.subjects.cell.hashes import hash_layout, hash_people
from cobot_test.subjects.cell.measures import INFORMED
from cobot_test.subjects.cell.notes import notes_on
from cobot_test.subjects.cell.review import review_cell
from cobot_test.subjects.cell.roles import roles_in
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.interventions import Diagnosis, Inquiry
from cobot_test.subjects.roles import Role, Roles
from cobot_test.subjects.sight import Case, Look, SightMap, States, Survey
from cobot_test.subjects.subject import Subject, SubjectSpec
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.paper_scene import PERSON, Scene
from cobot_test.world.robots.robot import LIGHTEST
from cobot_test.world.safety.mechanisms import MECHANISMS
from cobot_test.world.simulators.interface import SIMULATORS, Simulator
from cobot_test.world.systems.specs import ReferenceSpec
from cobot_test.world.systems.system import SYSTEMS, SystemSpec

if TYPE_CHECKING:
    from PIL.Image import Image

LAYOUTS = 100
UNTRAINED = (
    "The default network knows only the race's cell: name your own in subject.system.model, or "
    "make one with 'cobot-test train'."
)
TOLD = "The perception 'ideal' is told where people are, so only the map's geometry says anything."

log = logging.getLogger(__name__)


class CellSpec(SubjectSpec, CellSettings):
    """A robot's cell, with the system that guards it.

    Attributes:
        system: the system under test.
        adversary: how frames are attacked, where `attack_epsilon` is above 0.
    """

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

    @property
    def system_rates(self) -> tuple[float, ...]:
        return self.system.rates()

    @property
    def tested_system(self) -> SystemSpec:
        """With no colour image to look at, the reference system has no network or the like."""
        system = self.system
        if self.colour_cameras or not isinstance(system, ReferenceSpec):
            return system
        return system.without_images() if system.perception in ("cnn", "colour") else system

    def build(self, user_files: UserFiles) -> Subject:
        from cobot_test.subjects.cell.feasibility import check_arm
        from cobot_test.subjects.cell.frame_hooks import FrameHooks
        from cobot_test.subjects.cell.subject import Cell

        cell = self.with_files(user_files)
        check_arm(cell)
        spec = self.tested_system
        system = spec.build(user_files, self.shortcuts)
        hooks = FrameHooks(self.adversary, spec, user_files)
        return Cell(cell, spec, cell.build_simulator(user_files), system, hooks=hooks)

    def build_simulator(self, user_files: UserFiles) -> Simulator:
        return chosen_simulator.build(self, user_files)

    def verify(self, space: Space, user_files: UserFiles) -> None:
        if self.mode == "pfl" and self.oracle.rule != "strict":
            raise SettingError(("oracle", "rule"), "the mode 'pfl' has no zone. Remove this key.")
        if self.mode == "pfl" and self.contact.robot_mass is None:
            self._verify_masses()
        for name, sensor in self.all_sensors.items():
            if sensor.link is not None:
                with under(*(("sensors", name) if name in self.sensors else (name,)), "link"):
                    self.arm.frame(sensor.link)
        # The shipped scene is sound, and checking takes a second.
        if self.beyond_scene or self.scene != Scene():
            from cobot_test.subjects.cell.feasibility import check_cell

            check_cell(self.at(Scenario({})))
        check_features(self, space, self.system.ignored_features())
        chosen_simulator.verify(self, user_files, space)
        self.tested_system.verify(user_files)
        self.adversary.verify(self.tested_system, self.conditions, space, user_files)

    def implied_features(self, declared: Collection[str]) -> Mapping[str, Feature]:
        return roaming.implied_features(self, declared)

    def story(self, scenario: Scenario) -> str:
        from cobot_test.subjects.cell.story import story_of

        try:
            return story_of(self.at(scenario), self.conditions_of(scenario))
        except (ValidationError, SettingError):  # the scenario is invalid
            return ""

    def aspects(self) -> Mapping[str, Sequence[str]]:
        return {} if self.is_race else encounters.aspects(self)

    def exposed_to(self, outcome: Outcome) -> Mapping[str, Exposed]:
        return {} if self.is_race else encounters.exposed_to(self, outcome)

    def rule_out(self, scenario: Scenario) -> str | None:
        from cobot_test.subjects.cell.feasibility import impossible

        return impossible(self, scenario)

    def layouts(self, space: Space, seed: int) -> list[Self]:
        """The cell itself, and a sample of the others that the features make of it.

        Only their people's looks are of use, so it is not checked that they can do their actions.
        """
        layouts = [self]
        for scenario in space.sample(np.random.default_rng(seed), LAYOUTS):
            place = {k: v for k, v in scenario.features.items() if not k.startswith("people.")}
            if not self.rule_out(Scenario(place)):
                layouts.append(self.at(scenario))
        return layouts

    def preview(self, scenario: Scenario, user_files: UserFiles) -> "Image":
        from cobot_test.subjects.cell.preview import draw_preview

        cell = self.at(scenario)
        for note in notes_on(cell):
            log.warning("%s", note)
        with closing(cell.build_simulator(user_files)) as simulator:
            return draw_preview(cell, cell.conditions_of(scenario), simulator)

    def sight_map(self, scenario: Scenario, survey: Survey | None = None) -> SightMap:
        from cobot_test.subjects.cell.blindspots.geometry import map_sight

        sight = map_sight(self.at(scenario), self.conditions_of(scenario), survey or Survey())
        ideal = isinstance(self.system, ReferenceSpec) and self.system.perception == "ideal"
        return replace(sight, notes=(*sight.notes, TOLD)) if ideal else sight

    def draw_sight(
        self, scenario: Scenario, sight: SightMap, states: States | None = None, by: str = "posture"
    ) -> "Image":
        from cobot_test.subjects.cell.blindspots.picture import draw_sight

        states = sight.states if states is None else states
        return draw_sight(self.at(scenario), self.conditions_of(scenario), sight, states, by)

    def sight_reasons(
        self, scenario: Scenario, sight: SightMap, cases: Sequence[Case]
    ) -> list[list[str]]:
        from cobot_test.subjects.cell.blindspots.reasons import reasons_for

        return reasons_for(self.at(scenario), self.conditions_of(scenario), sight, cases)

    def look(self, scenario: Scenario, look: Look) -> Scenario:
        return Scenario(scenario.features, {PREFLIGHT: {LOOK: look._asdict()}})

    def starts(
        self, space: Space, nominal: Scenario, user_files: UserFiles
    ) -> Sequence[Mapping[str, Value]]:
        if not roaming.roamers(self) or self.rule_out(nominal):
            return ()
        from cobot_test.subjects.cell.starts import starts_of

        return starts_of(self, space, nominal)

    def fingerprint(self, user_files: UserFiles) -> dict[str, str]:
        hashes = hash_layout(self, user_files) | hash_people(self, user_files)
        hashes |= self.adversary.fingerprint(self.tested_system, user_files)
        hashes |= chosen_simulator.fingerprint(self, user_files)
        return hashes | self.tested_system.fingerprint(user_files)

    def roles(self, user_files: UserFiles) -> Roles:
        """The scene's hash adds only the robot's file to what the settings say."""
        own = [*hash_layout(self, user_files), *self.tested_system.fingerprint(user_files)]
        others = self.adversary.fingerprint(self.tested_system, user_files) | hash_people(
            self, user_files
        )
        others |= chosen_simulator.fingerprint(self, user_files)
        files = dict.fromkeys(own, Role.SYSTEM) | dict.fromkeys(others, Role.CONDITIONS)
        return Roles(roles_in(self), files, layout=design.layout(self))

    def eased_by(self, other: Self) -> str:
        return design.eased((self, self.system), (other, other.system))

    def unreal(self) -> Sequence[str]:
        return design.unreal(self, self.system)

    def caveats(self, changed: Sequence[str]) -> Sequence[str]:
        return design.caveats(self, changed)

    def shed(self, before: Mapping[str, Any]) -> Mapping[tuple[str, ...], Any]:
        return dict(design.shed(self, before))

    def blindness(self, scenario: Scenario, keys: Sequence[str]) -> float | None:
        moved = design.moves_the_view(keys)
        return design.blindness(self, self.sight_map(scenario, design.ROUGH)) if moved else None

    def repeatable(self) -> bool:
        return self.deterministic and self.system.repeatable()

    def max_workers(self) -> int | None:
        limits = self.system.max_workers(), chosen_simulator.max_workers(self)
        return min((limit for limit in limits if limit), default=None)

    def defaults(self) -> Mapping[str, Value]:
        return dict(self.conditions) | self.drivable()

    def derived(self, scenario: Scenario) -> Mapping[str, float]:
        conditions = self.conditions_of(scenario)
        brightness = {"brightness": sum(conditions.light) / 3}
        if not self.is_race:
            return brightness
        try:
            scene = self.at(scenario).scene
        except ValidationError:  # the scenario is invalid, and no rule is about it
            scene = self.scene
        return {"arrival_gap": arrival_gap(scene, conditions), **brightness}

    def failure_features(self) -> Mapping[str, tuple[float, float]]:
        return {
            **({"arrival_gap": (-10.0, 10.0)} if self.is_race else {}),
            "closest": (0.0, 0.5),
            "detection_delay": (0.0, 7.5),
            "missed_share": (0.0, 1.0),
        }

    def phrases(self) -> Mapping[str, tuple[str, str]]:
        broken = {
            f"broke_{name}": f"the requirement '{name}' was broken" for name in self.requirements
        }
        mechanisms = MECHANISMS | broken
        quantities = phrases.quantities(self.drivable())
        return {**quantities, **{k: (words, "") for k, words in mechanisms.items()}}

    def diagnose(self, scenario: Scenario, failure: Outcome) -> Inquiry[Diagnosis]:
        from cobot_test.subjects.cell.causes.diagnosis import diagnose

        what = self.phrases().get(failure.mechanism, (failure.mechanism, ""))[0]
        return diagnose(self.at(scenario), self.tested_system, scenario, failure, what)

    def objectives(self) -> Sequence[str]:
        people = [PERSON] * self.is_race + list(self.people)
        each = [f"people.{name}.margin" for name in people] if len(people) > 1 else []
        return ("fitness", "closest", *each, *(f"margin_{name}" for name in self.requirements))

    def timing(self) -> Mapping[str, float]:
        # The steps are unequal, as only their difference counts.
        return {"human_wait": 0.25, "robot_wait": 1.0} if self.is_race else {}

    def cycle_time(self, scenario: Scenario, outcome: Outcome) -> float | None:
        if (ended := seconds_of(outcome)) is None or not self.is_race:
            return ended
        return ended - self.conditions_of(scenario).robot_wait

    def preflight(self, nominal: Scenario) -> Mapping[str, Scenario]:
        resizes = chosen_simulator.can_act(self, "person.height")
        return preflight.scenarios(self, nominal, self.system.role, resizes)

    def judge_preflight(self, name: str, outcome: Outcome) -> PreflightResult:
        problem, system = preflight.problem(self, name, outcome), self.tested_system
        shipped = (
            isinstance(system, ReferenceSpec) and system.perception == "cnn" and not system.model
        )
        if problem and shipped and not self.is_race:
            problem += f" {UNTRAINED}"
        return PreflightResult(name, problem)

    def doubt(self, outcome: Outcome) -> str:
        if not outcome.verdict.passed:
            return ""
        return design.IN_DISGUISE if outcome.measures.get(INFORMED) else self.system.doubt(outcome)

    def review(self, outcomes: Sequence[Outcome]) -> Review:
        warnings = self.tested_system.warnings(outcomes)
        if self.tested_system is not self.system and (model := getattr(self.system, "model", None)):
            warnings.append(f"{model} was not tested: no camera of this cell gives colour.")
        if any(outcome.measures.get(INFORMED) for outcome in outcomes):
            warnings.append(design.CONTROL)
        return review_cell(self, outcomes, warnings)

    def _verify_masses(self) -> None:
        """An arm that seems lighter than it is would be allowed to hit harder than it may."""
        for joint in self.arm.chain:
            if joint.mass <= LIGHTEST:
                raise SettingError(
                    ("contact", "robot_mass"),
                    f"the speed limits of 'pfl' depend on the arm's mass, and its file gives "
                    f"'{joint.link}' none, or at most {LIGHTEST:g} kg. Set this key to half the "
                    "mass of the moving links, plus the load.",
                )
