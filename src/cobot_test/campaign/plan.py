"""From a campaign file and its overrides to a checked plan of what to run."""

import copy
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from cobot_test.campaign.config import Campaign
from cobot_test.campaign.keys import set_value
from cobot_test.core.errors import (
    InputError,
    SettingError,
    describe,
    dotted_key,
    prefixed,
    suggest,
    under,
)
from cobot_test.core.features import Feature, Space
from cobot_test.core.nested import with_values
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import UnknownKeyError, first_problem, fold, spelt_as
from cobot_test.formats.files import user_path
from cobot_test.formats.yaml_file import Document, Key, parse_yaml, read_yaml
from cobot_test.search.context import Context
from cobot_test.search.strategy import STRATEGIES, Strategy, hash_files, with_files_found
from cobot_test.subjects.abilities import DescribesPayloads, HasObjectives, SuggestsStarts
from cobot_test.usercode.options import check_options
from cobot_test.usercode.trust import announce
from cobot_test.usercode.user_files import UserFiles

DEFAULT_CAMPAIGN = "pick_and_place"
SHIPPED = "package://cobot_test"  # in `paths`: the shipped campaigns' folder, on any machine
CampaignSource = str | os.PathLike[str] | Mapping[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """Where a campaign's settings came from, so that an error can point there."""

    name: str
    document: Document | None = None
    overridden: Sequence[Key] = ()

    @contextmanager
    def blamed(self, *under: str) -> Iterator[None]:
        """Gives a ``SettingError`` its place. Keys are below `under`, but for ``features``."""
        try:
            yield
        except SettingError as error:
            key = error.key if error.key[:1] == ("features",) else (*under, *error.key)
            where = f"{dotted_key(key)}: " if key else ""
            raise InputError(f"{self._place(key)}: {where}{error.message}") from None

    def _place(self, key: Key) -> str:
        folded = tuple(map(fold, key))
        for overridden in self.overridden:
            other = tuple(map(fold, overridden))
            if folded[: len(other)] == other or (
                other[: len(folded)] == folded and not self._in_file(folded)
            ):
                return "override"
        return f"{self.name}:{self.document.line_of(key)}" if self.document else self.name

    def _in_file(self, key: Key) -> bool:
        return self.document is None or key in self.document.lines


@dataclass(frozen=True)
class Plan:
    """A campaign whose subject has been checked, and where its files are found.

    `written` is the campaign as the user gave it, with the overrides and without defaults.
    `held` are implied features that it leaves out, for the sake of an older release's folder.
    """

    campaign: Campaign
    user_files: UserFiles
    source: Source
    written: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    held: tuple[str, ...] = ()

    def holding(self, names: Sequence[str]) -> "Plan":
        """Without these implied features. Each keeps its setting's default."""
        if not names:
            return self
        values = {f"subject.{name}": self.campaign.subject.defaults()[name] for name in names}
        older = make_plan(self.written, self.user_files, self.source, values, verify=False)
        search = self.campaign.search  # a study's seed is not the written one
        campaign = older.campaign.model_copy(update={"search": search})
        return replace(older, campaign=campaign, source=self.source, held=tuple(names))

    def new_strategy(self) -> Strategy:
        factory, options = self._strategy()
        rng = np.random.default_rng(self.campaign.search.seed)
        nominal = self.campaign.nominal.features  # with the subject's defaults
        features = self.campaign.features.items()
        space = Space({n: f.model_copy(update={"nominal": nominal[n]}) for n, f in features})
        try:
            with self.source.blamed("search", "settings", self.campaign.search.strategy):
                strategy = factory(space, rng, **with_files_found(options, self.user_files))
                if hasattr(strategy, "attach"):
                    strategy.attach(self._context())
                return strategy
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the strategy '{self.campaign.search.strategy}' could not be built: "
                f"{describe(error)}. It is called as Class(space, rng, **settings)."
            ) from error

    def resolved(self) -> dict[str, Any]:
        """The campaign as JSON with every default filled in, the strategy's included."""
        search = self.campaign.search
        settings = {**search.settings, search.strategy: self._strategy()[1]}
        filled = {"search": search.model_copy(update={"settings": settings})}
        return self.campaign.model_copy(update=filled).model_dump(mode="json")

    def fingerprint(self) -> dict[str, str]:
        hashes = self.campaign.subject.fingerprint(self.user_files)
        for name in (self.campaign.subject.kind, self.campaign.search.strategy):
            if ":" in name:
                hashes |= self.user_files.hash_code(name)
        return hashes | hash_files(self._strategy()[1], self.user_files)

    def _context(self) -> Context:
        campaign = self.campaign

        def possible(scenario: Scenario) -> bool:
            return not (campaign.limits.refusal(scenario) or campaign.subject.rule_out(scenario))

        def described(scenario: Scenario) -> Scenario:
            if isinstance(campaign.subject, DescribesPayloads):
                return campaign.subject.described(scenario, campaign.space)
            return scenario

        def starts() -> Sequence[Mapping[str, Value]]:
            if isinstance(campaign.subject, SuggestsStarts):
                return campaign.subject.starts(campaign.space, campaign.nominal, self.user_files)
            return ()

        files = self.user_files
        return Context(possible, campaign.nominal, campaign.subject, files, described, starts)

    def _strategy(self) -> tuple[Any, dict[str, Any]]:
        search = self.campaign.search
        found = {}
        with self.source.blamed("search"):
            for name in dict.fromkeys([search.strategy, *search.settings]):
                with under("strategy"):
                    factory = STRATEGIES.load(name, self.user_files)
                given = search.settings.get(name, {})
                found[name] = factory, check_options(factory, given, ("settings", name), skip=2)
        return found[search.strategy]


def load_plan(
    campaign: CampaignSource = DEFAULT_CAMPAIGN, overrides: Mapping[str, Any] | None = None
) -> Plan:
    """Reads a file, a shipped campaign's name or a mapping. `overrides` has dotted keys."""
    if isinstance(campaign, Mapping):
        return make_plan(campaign, _files_of(campaign, Path.cwd()), Source("campaign"), overrides)
    path = find_campaign(campaign)
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}:1: this is no campaign. It needs 'features' and 'subject'.")
    data = {spelt_as("name", document.data): path.stem, **document.data}
    plan = make_plan(data, _files_of(data, path.parent), Source(str(path), document), overrides)
    announce(plan.campaign.model_dump(mode="json"), plan.user_files.folders, None)
    return plan


def make_plan(
    data: Mapping[str, Any],
    user_files: UserFiles,
    source: Source,
    overrides: Mapping[str, Any] | None,
    verify: bool = True,
) -> Plan:
    """Without `verify` the subject is not asked if it can run, which may take it seconds."""
    data = with_values(data, _own)
    spare = _of_old_kinds(data, overrides or {})
    keys = [_override(data, key, value, user_files) for key, value in (overrides or {}).items()]
    source = Source(source.name, source.document, keys)
    with source.blamed():
        campaign = _validate(data, user_files, spare)
        if isinstance(campaign.subject, HasObjectives):
            known = ("margin", *campaign.subject.objectives())
            if (objective := campaign.search.objective) not in known:
                problem = f"'{objective}' is no measure. {suggest(objective, known)}"
                raise SettingError(("search", "objective"), problem)
    if verify:
        with source.blamed("subject"):
            campaign.subject.verify(campaign.space, user_files)
    return Plan(campaign, user_files, source, data)


def in_full(data: Mapping[str, Any], user_files: UserFiles) -> dict[str, Any]:
    """A campaign with its defaults. It is empty if the campaign is not valid yet."""
    with suppress(ValidationError, InputError):
        campaign = Campaign.model_validate(data, context={"user_files": user_files})
        return campaign.model_dump(mode="json")
    return {}


def folders_in(paths: Any, home: Path) -> list[Path]:
    """The folders that the `paths` of a file in `home` name. What is wrong is left to its check."""
    names = [p for p in paths if isinstance(p, str)] if isinstance(paths, list | tuple) else []
    usable = (name for name in names if "\0" not in name)
    return [shipped_folder() if name == SHIPPED else home / user_path(name) for name in usable]


def parse_overrides(assignments: Sequence[str]) -> dict[str, Any]:
    """``dotted.key=value`` texts, each value read as YAML."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not all(key.strip().split(".")):
            raise InputError(f"--set {assignment}: write it as dotted.key=value.")
        literal = os.path.isfile(text)  # noqa: PTH113 - Path.is_file raises on a long name
        overrides[key.strip()] = text if literal else parse_yaml(text, f"--set {key}").data
    return overrides


def with_search(overrides: Mapping[str, Any] | None, **search: Any) -> dict[str, Any]:
    """`overrides`, with those keys of the ``search`` section that were given."""
    given = {f"search.{key}": value for key, value in search.items() if value is not None}
    return {**(overrides or {}), **given}


def shipped_folder() -> Path:
    package = Path(__file__).resolve().parents[1]
    installed = package / "scenarios"
    return (installed if installed.is_dir() else package.parents[1] / "scenarios").resolve()


def shipped_campaigns() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped_folder().glob("*.yaml"))}


def find_campaign(name: str | os.PathLike[str]) -> Path:
    path = user_path(name)
    shipped = shipped_campaigns()
    if path.exists() and not path.is_dir():
        return path
    if fold(name) in shipped:
        return shipped[fold(name)]
    what = "a folder" if path.is_dir() else "neither a file nor a shipped campaign"
    raise InputError(f"'{name}' is {what}. Give a YAML file, or one of: {', '.join(shipped)}.")


def _files_of(data: Mapping[str, Any], home: Path) -> UserFiles:
    return UserFiles.beside(*folders_in(data.get(spelt_as("paths", data)), home), home)


def _own(value: Any) -> Any:
    """A value that the caller cannot change any more. Callables stay themselves."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if callable(value) else copy.copy(value)


def _validate(data: dict[str, Any], user_files: UserFiles, spare: set[Key]) -> Campaign:
    """A `spare` key is dropped if it turns out to be unknown."""
    try:
        return Campaign.model_validate(data, context={"user_files": user_files})
    except ValidationError as error:
        problem, cause = first_problem(error), error.errors()[0].get("ctx", {}).get("error")
        if not isinstance(cause, UnknownKeyError) or tuple(map(fold, problem.key)) not in spare:
            raise problem from None
    log.info("%s is left out: the new kind has no such key.", ".".join(map(str, problem.key)))
    del reduce(_section, map(fold, problem.key[:-1]), data)[str(problem.key[-1])]
    return _validate(data, user_files, spare)


def _of_old_kinds(data: Mapping[str, Any], overrides: Mapping[str, Any]) -> set[Key]:
    """The keys of each part of the subject whose ``kind`` an override changes."""
    found: set[Key] = set()
    for dotted, kind in overrides.items():
        *part, last = fold(dotted).split(".")
        old = {fold(key): value for key, value in reduce(_section, part, data).items()}
        if last == "kind" and len(part) > 1 and fold(old.get("kind")) != fold(kind):
            found |= {(*part, key) for key in old}
    return found - {tuple(fold(dotted).split(".")) for dotted in overrides}


def _section(data: Mapping[str, Any], name: str) -> dict[str, Any]:
    found = data.get(spelt_as(name, data))
    return found if isinstance(found, dict) else {}


def _split(dotted: str, data: Mapping[str, Any]) -> tuple[str, ...]:
    """A dotted key's parts. A feature's name is one part, though it may have dots itself."""
    section, *rest = dotted.split(".")
    if fold(section) == "check" and len(rest) > 2:
        return section, rest[0], ".".join(rest[1:])
    if fold(section) == "relations" and len(rest) > 3:
        return section, *rest[:2], ".".join(rest[2:])
    if fold(section) not in ("features", "design") or len(rest) < 2:
        return (section, *rest)
    known = set(map(fold, _section(data, section)))
    whole, shorter = ".".join(rest), ".".join(rest[:-1])
    if fold(whole) not in known and (
        fold(shorter) in known or fold(rest[-1]) in Feature.model_fields
    ):
        return section, shorter, rest[-1]
    return section, whole


def _override(data: dict[str, Any], dotted: str, value: Any, user_files: UserFiles) -> Key:
    key = _split(dotted, data)
    value = with_values(value, _own)
    # A path typed in a shell means the working directory, even if the campaign has a namesake.
    elsewhere = user_files.folders[0] != Path.cwd()
    if elsewhere and isinstance(value, str) and "." in value and os.path.isfile(value):  # noqa: PTH113
        value = str(Path(value).resolve())
    with prefixed(f"override: {dotted}: "):
        set_value(data, key, value, partial(in_full, data, user_files))
    return key
