"""The strategy interface, and strategies by name."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from cobot_test.core.errors import InputError, under
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario
from cobot_test.usercode.registry import Registry
from cobot_test.usercode.user_files import UserFiles, hash_file


class Strategy(Protocol):
    """Proposes batches of scenarios and learns from their outcomes.

    It is built as ``Strategy(space, rng, **settings)``; the keyword arguments are its settings in
    the campaign file, checked against their annotations. Its proposals must depend only on those
    arguments and on what it has observed. It is told neither the budget nor the worker count,
    and resuming feeds the stored outcomes to a new instance. If that
    proposes another scenario than was stored, it observes the stored one in its place.

    A setting annotated as ``Path`` names a file: it is looked up beside the campaign file, and
    hashed. A strategy that knows how many scenarios it will propose says so in `list_length`,
    and its `notes` are shown among the warnings of the run.
    One with a method ``attach`` is given the campaign's ``Context`` before its first proposal, and
    one with ``close`` is closed after its last.
    """

    def propose(self) -> Sequence[Scenario]:
        """The next batch, which may run in parallel. An empty one ends the campaign."""

    def observe(self, trials: Sequence[Trial]) -> None:
        """Learns the outcomes of the whole last batch."""


@runtime_checkable
class Resumable(Protocol):
    """A strategy that is too slow to be asked for all of its proposals again."""

    def state(self) -> Any:
        """As JSON, all that it knows after a batch beyond its trials, such as its rng's state."""

    def restore(self, trials: Sequence[Trial], state: Any) -> None:
        """Makes a new instance what it was after these trials. `state` is None if none is kept."""


STRATEGIES = Registry(
    "strategy",
    "cobot_test.strategies",
    {
        "discover": "cobot_test.search.discover.search:Discovery",
        "random": "cobot_test.search.sampling:RandomSearch",
        "sobol": "cobot_test.search.sampling:SobolSearch",
        "pairwise": "cobot_test.search.covering:CoveringSearch",
        "ga": "cobot_test.search.evolution:GeneticSearch",
        "es": "cobot_test.search.evolution:EvolutionSearch",
        "sa": "cobot_test.search.evolution:AnnealingSearch",
        "map_elites": "cobot_test.search.elites:EliteSearch",
        "petri": "cobot_test.search.petri:PetriSearch",
        "angles": "cobot_test.search.roads.angles:AngleSearch",
        "shapes": "cobot_test.search.roads.shapes:ShapeSearch",
        "vae": "cobot_test.search.roads.latent:LatentSearch",
        "competition": "cobot_test.subjects.road.competition.adapter:CompetitionSearch",
        "list": "cobot_test.search.listed:ListedSearch",
    },
)


def with_files_found(options: Mapping[str, Any], user_files: UserFiles) -> dict[str, Any]:
    """A strategy's settings, with the full path of each file that they name."""
    found = dict(options)
    for key, value in options.items():
        if isinstance(value, Path):
            with under(key):
                found[key] = user_files.find(str(value))
    return found


def hash_files(options: Mapping[str, Any], user_files: UserFiles) -> dict[str, str]:
    """Hashes of those files. A replay does without them, so one that is gone is left out."""
    hashes = {}
    for key, value in options.items():
        if isinstance(value, Path):
            with suppress(InputError, OSError):
                hashes[f"the strategy's {key}"] = hash_file(user_files.find(str(value)))
    return hashes
