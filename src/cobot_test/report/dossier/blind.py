"""The maps of blind spots that a dossier shows."""

import base64
import io
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from PIL import Image

from cobot_test.analysis.blindspots import patches
from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import InputError
from cobot_test.formats.words import counted, sentence
from cobot_test.report import blindspots, findings
from cobot_test.report.dossier.evidence import BlindMap
from cobot_test.store import looks
from cobot_test.store.command_results import read_kept
from cobot_test.store.database import Store
from cobot_test.store.results import Results
from cobot_test.subjects.abilities import MapsSight

GEOMETRY = "Lines of sight"
MOST_SPOTS = 6
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, Image.DecompressionBombError)


def by_geometry(plan: Plan, subject: MapsSight) -> BlindMap:
    scenario = plan.campaign.nominal
    sight = subject.sight_map(scenario)
    found = patches(sight, sight.states)
    reasons = subject.sight_reasons(scenario, sight, [each.worst for each in found[:MOST_SPOTS]])
    summary = blindspots.summarise(plan, scenario, sight, sight.states, found, reasons, [], {})
    method = (
        f"A person was placed every {sight.survey.spacing:g} m, in each posture and at "
        f"{counted(len(sight.moments), 'moment')} of the robot's cycle. The system was not tried: "
        "a detector can miss someone who is in view, and can remember someone who is not."
    )
    return _map(GEOMETRY, summary, [*sight.notes, method], subject.draw_sight(scenario, sight))


def at_a_glance(results: Results) -> Iterator[BlindMap]:
    """The coarse map that a run stores for its report."""
    with suppress(*_UNREADABLE):
        sight = results.meta["sight"]
        picture = _png(io.BytesIO(base64.b64decode(sight["png"])))
        yield BlindMap(
            GEOMETRY, findings.blind_spots(sight), any(sight["hidden"].values()), [], picture
        )


def tried(results: Results) -> Iterator[BlindMap]:
    """The map that ``blindspots`` wrote into the folder, if it is of the same subject."""
    folder, meta = results.folder, results.meta
    with suppress(InputError, *_UNREADABLE):
        summary = read_kept(folder, Path(blindspots.SUMMARY).stem)
        if not summary or not summary["tried"]:
            return
        with closing(Store(folder, name=looks.DATABASE)) as store:
            mapped = store.meta()
        same = all(
            meta["campaign"]["subject"].get(key) == value
            for key, value in mapped["settings"]["subject"].items()
            if key != "simulators"  # stored without their time limits
        )
        if same and mapped["hashes"].items() <= meta["hashes"].items():
            *_, method = blindspots.lines(summary)
            picture = _png(folder / blindspots.PICTURES["posture"])
            yield _map("What the system noticed", summary, [*summary["warnings"], method], picture)


def _map(
    title: str, summary: blindspots.BlindSpots, notes: list[str], picture: Image.Image
) -> BlindMap:
    spots = [spot["words"] for spot in summary["spots"]]
    more = [f"There are {len(spots) - MOST_SPOTS} more."] * (len(spots) > MOST_SPOTS)
    details = [*spots[:MOST_SPOTS], *more, *notes]
    return BlindMap(title, sentence(summary["finding"]), bool(spots), details, picture)


def _png(file: Path | io.BytesIO) -> Image.Image:
    with Image.open(file, formats=["PNG"]) as image:
        return image.convert("RGB")
