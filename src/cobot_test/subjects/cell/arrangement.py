"""Scenarios that the harness arranges itself, for the preflight and for maps of blind spots."""

from typing import Any

from cobot_test.core.scenario import Scenario

PREFLIGHT = "preflight"  # the key of a scenario's payload that holds the arrangement
LOOK = "look"  # the key in an arrangement that makes it one try of a map of blind spots


def arrangement_of(scenario: Scenario) -> dict[str, Any]:
    """The `people`, `max_seconds`, `cycles`, `rest` and `phase` that the preflight has chosen."""
    payload = scenario.payload
    return payload.get(PREFLIGHT, {}) if isinstance(payload, dict) else {}
