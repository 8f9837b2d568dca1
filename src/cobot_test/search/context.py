"""What a strategy may ask about its campaign, without a simulation."""

from collections.abc import Callable
from dataclasses import dataclass

from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Settings
from cobot_test.usercode.user_files import UserFiles


@dataclass(frozen=True)
class Context:
    """Given to a strategy's ``attach`` method, if it has one, before its first proposal.

    Attributes:
        possible: whether a scenario meets the constraints and the subject's own rules.
        subject: the campaign's ``subject`` section.
        user_files: where the user's files and modules are found.
    """

    possible: Callable[[Scenario], bool]
    nominal: Scenario
    subject: Settings
    user_files: UserFiles
