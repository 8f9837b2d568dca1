"""From many failures to a few causes, by experiment."""

from cobot_test.analysis.causes.cause import Cause, Findings
from cobot_test.analysis.causes.find import find_causes

__all__ = ["Cause", "Findings", "find_causes"]
