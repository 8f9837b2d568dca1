"""What the three uses of a test, diving, covering and exploring, have to go on."""

from collections.abc import Sequence
from dataclasses import dataclass

from cobot_test.search.discover.basins import Basins
from cobot_test.search.discover.evidence import Evidence
from cobot_test.search.discover.inputs import Inputs
from cobot_test.search.discover.terrain import Region

# How many points are scored for one basin or front in one batch.
CANDIDATES = 300


@dataclass(frozen=True)
class Survey:
    """All that is known at the start of a batch."""

    inputs: Inputs
    evidence: Evidence
    basins: Basins
    regions: Sequence[Region]
