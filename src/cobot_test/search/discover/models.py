"""The fitted models from which the next batch is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

from cobot_test.search.discover.basins import Basins
from cobot_test.search.discover.inputs import ModelInputs
from cobot_test.search.discover.observations import Observations
from cobot_test.search.discover.surrogate import BasinModel

# How many points are scored for one basin or front in one batch.
CANDIDATES = 300


@dataclass(frozen=True)
class Models:
    """All that is known at the start of a batch."""

    inputs: ModelInputs
    observed: Observations
    basins: Basins
    regions: Sequence[BasinModel]
