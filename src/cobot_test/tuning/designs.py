"""The designs that a campaign allows, and the campaign that each of them makes.

A design may change only the system. Whatever would make the test itself easier is refused.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from math import floor, log10
from typing import Any

from cobot_test.campaign.keys import set_value, value_at
from cobot_test.campaign.plan import Plan, Source, in_full, make_plan
from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError, SettingError, under
from cobot_test.core.features import Feature, Space
from cobot_test.core.nested import with_values
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import UNKNOWN_KEY, fold
from cobot_test.gates.changes import changes_from, roles_of, terms_of
from cobot_test.subjects.abilities import GuardsDesigns, unreal_in
from cobot_test.subjects.roles import Role
from cobot_test.subjects.subject import SubjectSpec

# A value for each key of `design`. Like a scenario, it is a point of a space, and can be hashed.
Design = Scenario

STEPS = 200  # a range is cut into at least this many round steps
INSIDE = 0.5**0.9  # a place near the middle of a range, at which no whole number lies
_NOT_SYSTEM = {
    Role.JUDGE: "decides what counts as a failure",
    Role.CONDITIONS: "is a condition under which the system is tested",
    None: "is not declared by this subject to be part of its system",
}
_OF_RUNNING = ("timeout", "deterministic", "record_failures")
_ONLY_SYSTEM = "A design may change only the system. Remove it."
_SOURCE = "design"


class UnfairError(InputError):
    """A design changes the test, and not only the system."""


class Designs:
    """Raises ``InputError``, with its place, for a `design` section that cannot be searched."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._roles, self._terms = roles_of(plan), terms_of(plan)
        self._full = in_full(plan.written, plan.user_files)
        self.space = Space(plan.campaign.design)
        self.plan_of = lru_cache(maxsize=32)(partial(self.draft, verify=True))
        # One for each choice, so that their files are known.
        self.variants: list[SubjectSpec] = []
        with plan.source.blamed():
            if not self.space:
                example = "'design: {subject.system.stop.buffer: {min: 0, max: 1}}'"
                raise SettingError((), f"it has no 'design'. Name what may change, as {example}.")
            for key, allowed in self.space.items():
                with under("design", key):
                    self._check_key(key)
                    if allowed.choices:
                        self._check_choices(key, allowed.choices)
                    else:
                        self._check_range(key, allowed)

    def start(self) -> Design:
        """The campaign's own values, or the nearest that the ranges allow."""
        own = {key: value_at(self._full, key.split(".")) for key in self.space}
        for key, allowed in self.space.items():
            if allowed.choices is None and allowed.unbounded.holds(own[key]):
                own[key] = allowed.nearest(own[key])
        middle = self.at(self.space.encode(self.space.nominal())).features
        return self.space.nominal({**middle, **{k: v for k, v in own.items() if v is not None}})

    def at(self, point: Array) -> Design:
        """The design at a point of the unit cube, in round numbers."""
        values = self.space.decode(point).features
        return Design({key: _rounded(self.space[key], value) for key, value in values.items()})

    def refusal(self, design: Design) -> str:
        """Why a design cannot be tried; empty if it can."""
        try:
            self.plan_of(design)
        except InputError as error:
            return _words(error)
        return ""

    def _written(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The user's campaign with these values in it."""
        data = with_values(self._plan.written, lambda value: value)
        for key, value in with_values(values, lambda value: value).items():
            set_value(data, key.split("."), value, partial(dict, self._full))
        return data

    def draft(self, design: Design, verify: bool = False) -> Plan:
        """Its campaign, quickly. `plan_of` also asks the subject whether that can be run."""
        base, written = self._plan, self._written(design.features)
        plan = make_plan(written, base.user_files, Source(_SOURCE), None, verify)
        old, new = base.campaign.subject, plan.campaign.subject
        if changes := changes_from(self._terms, plan).of_the_test():
            name, why = changes[0].name, _NOT_SYSTEM[changes[0].role]
            raise UnfairError(f"it would change {name}, which {why}. {_ONLY_SYSTEM}")
        if isinstance(old, GuardsDesigns) and (why := old.eased_by(new)):
            raise UnfairError(f"{why}. {_ONLY_SYSTEM}")
        before, after = old.defaults(), new.defaults()
        for name in base.campaign.features:
            if before.get(name) != after.get(name):
                raise UnfairError(_overridden(name))
        if gained := [words for words in unreal_in(new) if words not in unreal_in(old)]:
            raise InputError(gained[0][0].lower() + gained[0][1:])
        return plan

    def _check_key(self, key: str) -> None:
        section, *below = map(fold, key.split("."))
        if section != "subject" or not below or not all(below):
            if value_at(self._full["subject"], key.split(".")[:1]) is not None:
                raise InputError(f"a key is written in full. Write subject.{key}.")
            raise InputError(f"this is no setting under 'subject'. {_ONLY_SYSTEM}")
        name = ".".join(below)
        if name in _OF_RUNNING or below[0] == "simulators":
            raise InputError(f"it says how tests are run. {_ONLY_SYSTEM}")
        role = self._roles.of_setting(below)
        known = value_at(self._full["subject"], below[:1]) is not None
        if role is not Role.SYSTEM and (role or known):
            raise InputError(f"it {_NOT_SYSTEM[role]}. {_ONLY_SYSTEM}")
        if name in (features := {fold(n): n for n in self._plan.campaign.features}):
            raise InputError(_overridden(features[name]))
        for other in self.space:
            if other != key and f"{fold(key)}.".startswith(f"{fold(other)}."):
                raise InputError(f"'{other}' sets it too. Keep one of the two.")

    def _check_choices(self, key: str, choices: Sequence[Any]) -> None:
        for choice in choices:
            try:
                self.variants.append(self.plan_of(Design({key: choice})).campaign.subject)
            except UnfairError:
                raise
            except InputError as error:
                raise InputError(f"with {choice}, {_words(error)}") from None

    def _check_range(self, key: str, allowed: Feature) -> None:
        """A part of it may be impossible, since other keys can make up for that."""
        problems = []
        for unit in (0.0, INSIDE, 1.0):
            try:
                self.draft(Design({key: allowed.decode(unit)}))
            except UnfairError:
                raise
            except InputError as error:
                problems.append(_words(error))
        if any("valid integer" in problem for problem in problems):
            raise InputError("it takes whole numbers. Add 'type: int'.")
        if len(problems) == 3 and (UNKNOWN_KEY in problems[0] or self.refusal(self.start())):
            raise InputError(problems[0])


def _words(error: InputError) -> str:
    return str(error).removeprefix(f"{_SOURCE}: ")


def _overridden(feature: str) -> str:
    return (
        f"the feature '{feature}' takes its place in every test, so no value would act. "
        "Remove the feature, or this key."
    )


def _rounded(allowed: Feature, value: Any) -> Any:
    low, high = allowed.bounds
    if allowed.type != "float" or value in (low, high):
        return value
    return allowed.nearest(round(value, -floor(log10((high - low) / STEPS))))
