"""A subject: does a vehicle stop within the field of its scanner?"""

FIELD = 1.5  # m
DECELERATION = {"dry": 3.0, "dusty": 2.0, "wet": 1.2}  # m/s²


def evaluate(scenario: dict) -> float:
    """The margin: below 0 is a failure. The search does best if it shrinks as danger grows."""
    speed = scenario["speed"]
    travel = speed * scenario["delay"] + speed**2 / (2 * DECELERATION[scenario["floor"]])
    return FIELD - travel
