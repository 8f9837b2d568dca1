"""A subject for the strategy to search: does a mobile robot stop short of a person?"""


def evaluate(scenario: dict) -> float:
    """The metres left between robot and person. Below 0 is a failure."""
    speed = scenario["speed"]
    return scenario["seen_at"] - speed * scenario["latency"] - speed**2 / 3
