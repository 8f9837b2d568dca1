"""One hazard under diagnosis, and how a suspect's change is fitted to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cobot_test.core.scenario import Scenario
from cobot_test.formats.words import listed
from cobot_test.subjects.cell.causes.account import Account
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.interventions import Suspect
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.systems.system import SystemSpec

# s for which a run goes on after the old hazard, since a change may only put that off. A change
# that suits one place alone gets less, as the person walks on.
HORIZON, SHORT_HORIZON = 2.0, 0.4
LEAD = 1.5  # s before the deciding moment, from which a person's image is changed


@dataclass(frozen=True)
class Case:
    """`cell` is the one ``at`` the scenario."""

    account: Account
    cell: CellSettings
    system: SystemSpec
    scenario: Scenario

    @property
    def sensors(self) -> dict[str, Sensor]:
        return self.cell.all_sensors

    @property
    def soon_after(self) -> float:
        """When to end a run whose change suits one place alone."""
        return round(self.account.hazard + SHORT_HORIZON, 6)

    @property
    def long_before(self) -> float:
        """When to begin a change that has to reach the system's memory."""
        return round(max(self.account.decisive - 2 * LEAD, 0.0), 6)

    def trying(self, suspect: Suspect, **settings: Any) -> Suspect:
        """With all that a ``Trial`` needs to know of the failure."""
        account = self.account
        about = {
            "person": account.person,
            "hazard": account.hazard,
            "until": round(account.hazard + HORIZON, 6),
            "since": round(max(account.decisive - LEAD, 0.0), 6),
        }
        return replace(suspect, settings={**about, **suspect.settings, **settings})

    def shifted(self, suspect: Suspect, way: float) -> Suspect:
        """Shows the person `way` metres nearer to the tool, with no fixture in between."""
        unseen = self.account.ahead if way > 0 else ()
        return self.trying(
            suspect, shift=way, tool=self.account.tool, unseen=unseen, until=self.soon_after
        )


def jointly(suspects: Sequence[Suspect]) -> Suspect:
    """All of their changes at once. The first names the part."""
    settings: dict[str, Any] = {}
    for suspect in suspects:
        values = {**settings.get("values", {}), **suspect.settings.get("values", {})}
        settings |= {**suspect.settings, "values": values}
    return Suspect(
        suspects[0].part,
        ", and ".join(suspect.circumstance for suspect in suspects),
        listed(sorted(suspect.change for suspect in suspects)) + " together",
        " ".join(dict.fromkeys(suspect.advice for suspect in suspects)),
        settings,
    )
