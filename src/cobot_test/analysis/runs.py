"""Many runs as one dataset: result folders, folders of them, and CSV files."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cobot_test.analysis.dataset import Dataset
from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space
from cobot_test.formats.files import user_path
from cobot_test.store.archive import is_folder, zipped_folders
from cobot_test.store.database import DATABASE
from cobot_test.store.results import Results
from cobot_test.subjects.abilities import preflight_warnings

MAX_DEPTH = 3  # of result folders below a folder that is given

Setup = dict[str, object]  # by dotted key


def load_runs(
    paths: Sequence[str | os.PathLike[str]],
    features: Sequence[str] = (),
    outcome: Sequence[str] = (),
) -> Dataset:
    """Every test at `paths`. No two sources share a run, and each source is read once."""
    found = {s.resolve(): s for path in paths for s in _sources(user_path(path))}
    parts: dict[Path, Dataset] = {}
    campaigns: dict[Path, Mapping[str, Any]] = {}
    notes = []
    for source in found.values():
        if not is_folder(source):
            parts[source] = Dataset.load(source, features, outcome)
        elif (results := Results.load(source)).rows:
            parts[source] = Dataset.from_results(results, features)
            campaigns[source] = results.meta
        else:
            notes.append(f"{source} holds no test yet and is left out.")
    if not parts:
        raise InputError(f"{paths[0]} holds no test yet. Run the campaign first.")
    if outcome and len(campaigns) == len(parts):
        raise InputError("--outcome names a column of a CSV, and none is given. Remove it.")
    checks = (check for meta in campaigns.values() for check in meta.get("preflight", []))
    notes += dict.fromkeys(preflight_warnings(checks))
    names, remarks = _name_strategies(campaigns)
    parts = _spelt_alike(parts)
    space = _shared_space(parts)
    spans, *others = (part.failure_features for part in parts.values())
    if any(list(other.items()) != list(spans.items()) for other in others):
        spans = {}
        notes.append("The runs do not all have the same failure features, so none is scored.")
    spelling: dict[str, str] = {}
    tests = []
    for source, part in parts.items():
        given = [names[source]] * len(part) if source in names else part.tests["strategy"]
        strategy = [spelling.setdefault(name.casefold(), name) for name in given]
        tests.append(part.tests.assign(strategy=strategy, run=f"{source}:" + part.tests["run"]))
    return replace(
        next(iter(parts.values())),
        space=space,
        failure_features=spans,
        features=pd.concat([p.features[list(space)] for p in parts.values()], ignore_index=True),
        tests=pd.concat(tests, ignore_index=True),
        notes=(*notes, *remarks, *(note for part in parts.values() for note in part.notes)),
    )


def _sources(path: Path) -> list[Path]:
    if not is_folder(path):
        return [path]
    if folders := zipped_folders(path) or list(_result_folders(path, MAX_DEPTH)):
        return folders
    raise InputError(
        f"{path} holds no {DATABASE}, and nor do its folders. "
        "Give the --out folder of a run or a study, or a CSV file."
    )


def _result_folders(folder: Path, depth: int) -> Iterator[Path]:
    if os.path.isfile(folder / DATABASE):  # noqa: PTH113 - Path.is_file raises where access is denied
        yield folder
    elif depth:
        for child in sorted(folder.glob("*/")):
            yield from _result_folders(child, depth - 1)


def _name_strategies(metas: Mapping[Path, Mapping[str, Any]]) -> tuple[dict[Path, str], list[str]]:
    """Runs of one strategy that were set up differently are not pooled: each set-up gets a name."""
    searches = {path: meta["campaign"]["search"] for path, meta in metas.items()}
    setups = {path: _setup(meta) for path, meta in metas.items()}
    names = {}
    for strategy in {search["strategy"] for search in searches.values()}:
        paths = [path for path, search in searches.items() if search["strategy"] == strategy]
        keys = _differing([setups[path] for path in paths])
        for path in paths:
            detail = ", ".join(f"{key}={setups[path].get(key)}" for key in keys)
            names[path] = f"{strategy} ({detail})" if keys else strategy
    notes = []
    if keys := [k for k in _differing(list(setups.values())) if not k.startswith("settings.")]:
        notes.append(f"The runs differ in more than their strategy: {', '.join(keys)}.")
    seeds = Counter((names[path], search["seed"]) for path, search in searches.items())
    notes += [
        f"{count} runs of {name} have the seed {seed}, so they are not independent."
        for (name, seed), count in seeds.items()
        if count > 1
    ]
    return names, notes


def _setup(meta: Mapping[str, Any]) -> Setup:
    """What decides a run's results, apart from its strategy, seed and budget."""
    campaign = meta["campaign"]
    search = campaign["search"]
    tree = {
        "objective": search["objective"],
        "settings": search["settings"].get(search["strategy"], {}),
        "subject": {key: value for key, value in campaign["subject"].items() if key != "timeout"},
        "features": {
            name: {key: feature[key] for key in ("min", "max", "choices")}
            for name, feature in campaign["features"].items()
        },
    }
    own_module = f"module {search['strategy'].partition(':')[0]}"
    hashes = {name: digest[:8] for name, digest in meta["hashes"].items() if name != own_module}
    return {**pd.json_normalize(tree).astype(object).iloc[0].to_dict(), **hashes}


def _differing(setups: Sequence[Setup]) -> list[str]:
    keys = dict.fromkeys(key for setup in setups for key in setup)
    return [key for key in keys if len({str(setup.get(key)) for setup in setups}) > 1]


def _spelt_alike(parts: Mapping[Path, Dataset]) -> dict[Path, Dataset]:
    """A feature that differs from the first part's only in letter case takes its spelling."""
    first = next(iter(parts.values())).space
    alike = {}
    for path, part in parts.items():
        lacking = {name.casefold(): name for name in first if name not in part.space}
        names = {n: n if n in first else lacking.pop(n.casefold(), n) for n in part.space}
        space = Space({names[name]: feature for name, feature in part.space.items()})
        alike[path] = replace(part, space=space, features=part.features.rename(columns=names))
    return alike


def _shared_space(parts: Mapping[Path, Dataset]) -> Space:
    """The smallest space that holds every part's."""
    (first_path, first), *others = parts.items()
    for path, part in others:
        if odd := sorted(set(first.space) ^ set(part.space)):
            raise InputError(
                f"only one of {first_path} and {path} has the feature '{odd[0]}'. "
                "Name the features that they share with --features."
            )
        for name, feature in part.space.items():
            if (feature.choices is None) != (first.space[name].choices is None):
                raise InputError(
                    f"'{name}' is a choice in only one of {first_path} and {path}. "
                    "Name the other features with --features."
                )
    return Space({name: _union([p.space[name] for p in parts.values()]) for name in first.space})


def _union(features: Sequence[Feature]) -> Feature:
    if features[0].choices is not None:
        return Feature(choices=tuple(dict.fromkeys(c for f in features for c in f.choices or ())))
    return Feature(
        min=min(feature.bounds[0] for feature in features),
        max=max(feature.bounds[1] for feature in features),
        type="int" if all(feature.type == "int" for feature in features) else "float",
    )
