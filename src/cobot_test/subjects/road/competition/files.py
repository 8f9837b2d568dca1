"""The competition's test files, such as ``test.0001.json``."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.formats.files import parse_json, read_text
from cobot_test.subjects.road.competition.records import Record, result_of
from cobot_test.subjects.road.diagnosis import direction_coverage
from cobot_test.subjects.road.geometry import Road
from cobot_test.subjects.road.shape import read_points
from cobot_test.subjects.road.validity import MESSAGES, build_road

PATTERN = "test.*.json"


def name_of(id_: int) -> str:
    return f"test.{id_:04}.json"


def read_roads(path: Path) -> dict[str, Array]:
    """The points of each road in a file, or in a folder's test files, under its place."""
    if path.is_dir():
        files = sorted(path.glob(PATTERN), key=lambda f: (len(re.sub(r"\D", "", f.name)), f.name))
        if not files:
            raise InputError(f"{path} holds no file named like {name_of(1)}. Give a file of roads.")
        return {place: points for file in files for place, points in _read_file(file).items()}
    return _read_file(path)


def _read_file(path: Path) -> dict[str, Array]:
    content = parse_json(read_text(path), path)
    if isinstance(content, list) and content and isinstance(content[0], list):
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
