"""The competition's test files, such as ``test.0001.json``."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.settings import fold
from cobot_test.formats.files import parse_json, read_text
from cobot_test.subjects.road.competition.records import Record, result_of
from cobot_test.subjects.road.diagnosis import direction_coverage
from cobot_test.subjects.road.geometry import Road
from cobot_test.subjects.road.shape import read_points
from cobot_test.subjects.road.validity import MESSAGES, build_road

log = logging.getLogger(__name__)

PATTERN = "test.*.json"


def name_of(id_: int) -> str:
    return f"test.{id_:04}.json"


def read_roads(path: Path) -> dict[str, Array]:
    """The points of each road in a file, or in a folder's JSON files, under its place.

    A folder's files that hold no road, such as a run's settings, are left out with a warning.
    """
    if not path.is_dir():
        return _roads_in(path, parse_json(read_text(path), path))
    roads: dict[str, Array] = {}
    left_out = sorted(f"{folder.name}/" for folder in path.iterdir() if folder.is_dir())
    files = [file for file in path.iterdir() if file.suffix.lower() == ".json" and file.is_file()]
    for file in sorted(files, key=lambda f: (len(re.sub(r"\D", "", f.name)), f.name)):
        content = parse_json(read_text(file), file)
        if file.match(PATTERN) or "road_points" in fold(content) or _is_bare(content):
            roads |= _roads_in(file, content)
        else:
            left_out.append(file.name)
    if not roads:
        raise InputError(f"{path} holds no JSON file with road_points. Give a file of roads.")
    if left_out:
        log.warning("These are no files of roads, and are left out: %s.", ", ".join(left_out))
    return roads


def _is_bare(content: Any) -> bool:
    """Whether this is a list of points, without a key."""
    return isinstance(content, list) and bool(content) and isinstance(content[0], list)


def _roads_in(path: Path, content: Any) -> dict[str, Array]:
    if _is_bare(content):
        content = {"road_points": content}
    items = {str(path): content}
    if isinstance(content, list):
        items = {f"{path}, road {number}": item for number, item in enumerate(content, 1)}
    roads = {}
    for place, item in items.items():
        try:
            roads[place] = read_points(item)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
    return roads


def encode_test(id_: int, points: Array, outcome: Outcome, map_size: float) -> str:
    road, result = build_road(points, map_size), result_of(outcome)
    if road in ("self_intersecting", "too_short", "too_sharp"):
        road = Road.through(points)
    valid = outcome.verdict is not Verdict.INVALID
    test: dict[str, Any] = {
        "id": id_,
        "road_points": points.tolist(),
        "interpolated_points": [] if isinstance(road, str) else road.nodes.tolist(),
        "is_valid": valid,
        "validation_message": "" if valid else MESSAGES.get(outcome.reason, outcome.reason),
        "test_outcome": result.outcome,
        "description": result.description,
        "features": {} if isinstance(road, str) else _features(road, result.execution_data),
        "execution_data": result.execution_data,
    }
    return json.dumps(test)


def _features(road: Road, records: Sequence[Record]) -> dict[str, float]:
    """Over the whole road, and so not the failure features."""
    if not records:
        return {}
    distances = [record.oob_distance for record in records]
    return {
        "MAX_CURV": float(np.abs(road.curvatures).max()),
        "DIR_COV": direction_coverage(road.headings),
        "STD_SA": float(np.std([record.steering for record in records])),
        "MEAN_LP": float(np.mean(distances)),
        "MAX_LP": max(distances),
    }
