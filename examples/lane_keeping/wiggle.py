"""A generator for the SBFT competition's executor. It would run there unchanged."""

import random

from code_pipeline.tests_generation import RoadTestFactory


class Wiggle:
    """Moves the points of a slalom sideways, and keeps what takes the car nearer to a line."""

    def __init__(self, executor=None, map_size=None):
        self.executor = executor
        self.map_size = map_size

    def start(self):
        best, nearest = [0.0] * 7, float("inf")
        while not self.executor.is_over():
            sideways = [y + random.gauss(0, 4) for y in best]
            size = self.map_size
            points = [(size * (i + 1) / 8, size / 2 + y) for i, y in enumerate(sideways)]
            test = RoadTestFactory.create_road_test(points)
            if not self.executor.validate_test(test)[0]:
                continue
            outcome, _, data = self.executor.execute_test(test)
            distance = min((state.oob_distance for state in data), default=nearest)
            if outcome == "FAIL":
                best, nearest = [0.0] * 7, float("inf")
            elif distance < nearest:
                best, nearest = sideways, distance
