"""The process in which a competition generator runs, and the executor that it is given.

Generators draw from Python's global random state and call their executor from a loop of their own,
so each gets a process, in which ``execute_test`` waits for the campaign's answer.
"""

import itertools
import os
import random
import sys
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from cobot_test.core.errors import InputError, describe
from cobot_test.subjects.road.competition.records import Result
from cobot_test.subjects.road.geometry import LANE_WIDTH, Road, without_repeats
from cobot_test.subjects.road.shape import read_points
from cobot_test.subjects.road.validity import MAX_MAP_SIZE, MESSAGES, validate_road
from cobot_test.usercode.user_files import UserFiles

LEAST_SECONDS = 1.0  # that a test takes from the time budget, or invalid ones would never end it


class RoadTest:
    _ids = itertools.count(1)

    def __init__(self, road_points: Any) -> None:
        self.id = next(self._ids)
        self.road_points = list(road_points)

    @property
    def interpolated_points(self) -> list[tuple[float, float, float, float]]:
        """Each with a height and the road's width."""
        points = without_repeats(_points(self))
        if len(points) < 2 or np.abs(points).max() > 10 * MAX_MAP_SIZE:
            return []
        return [(x, y, 0.0, 2 * LANE_WIDTH) for x, y in Road.through(points).nodes.tolist()]

    def get_road_length(self, interpolate_road_points: bool = False) -> float:
        return Road.through(_points(self)).length


class RoadTestFactory:
    RoadTest = RoadTest
    create_road_test = RoadTest


class TestValidator:
    def __init__(self, map_size: float) -> None:
        self.map_size = map_size

    def validate_test(self, the_test: Any) -> tuple[bool, str]:
        reason = validate_road(_points(the_test), self.map_size)
        return reason == "ok", MESSAGES.get(reason, "")


class Executor:
    """Its clock counts simulated seconds, so that a generator's choices can be repeated."""

    road_visualizer = None

    def __init__(self, connection: Connection, map_size: float, seconds: float) -> None:
        self._connection = connection
        self._seconds = seconds
        self.test_validator = TestValidator(map_size)
        self.validate_test = self.test_validator.validate_test

    def execute_test(self, the_test: Any) -> Result:
        if self.is_over():
            _finish(self._connection, None)  # as the competition ends a generator that runs on
        self._connection.send(_points(the_test))
        result: Result = self._connection.recv()
        records = result.execution_data
        self._seconds -= max(records[-1].timer if records else 0.0, LEAST_SECONDS)
        the_test.is_valid, the_test.validation_message = self.validate_test(the_test)
        the_test.test_outcome, the_test.description, the_test.execution_data = result
        return result

    def is_over(self) -> bool:
        return self._seconds <= 0

    def get_remaining_time(self) -> dict[str, float]:
        return {"time-budget": self._seconds}


def _points(test: Any) -> np.ndarray:
    listed = [[float(value) for value in point] for point in test.road_points]
    return read_points({"road_points": listed})


def _stand_in_for_pipeline() -> None:
    """Generators import these two classes from the competition's code, which may not be here."""
    if find_spec("code_pipeline") is not None:
        return
    package = sys.modules["code_pipeline"] = ModuleType("code_pipeline")
    package.__path__ = []
    for name, member in (("tests_generation", RoadTestFactory), ("validation", TestValidator)):
        module = sys.modules[f"code_pipeline.{name}"] = ModuleType(f"code_pipeline.{name}")
        setattr(module, member.__name__, member)
        setattr(package, name, module)


def _finish(connection: Connection, problem: str | None) -> NoReturn:
    sys.stdout.flush()
    connection.send(problem)
    os._exit(0)  # a generator may catch SystemExit


def serve(connection: Connection) -> None:
    """Sends the points of each road, and at last None, or what went wrong."""
    folders, call, options, map_size, seconds, seed = connection.recv()
    sys.path[:0] = folders
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    _stand_in_for_pipeline()
    try:
        factory = UserFiles(tuple(map(Path, folders))).load(call)
        executor = Executor(connection, map_size, seconds)
        factory(executor=executor, map_size=map_size, **options).start()
    except InputError as error:
        _finish(connection, str(error).rstrip("."))
    except SystemExit as error:
        _finish(connection, describe(error) if error.code else None)
    except Exception as error:  # noqa: BLE001 - it may raise anything
        _finish(connection, describe(error))
    _finish(connection, None)
