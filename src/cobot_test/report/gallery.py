"""Still pictures of each cause's failures, for a subject that can draw them without a run."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

from cobot_test.analysis.causes.cause import Cause
from cobot_test.campaign.config import Campaign
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.store.results import Results
from cobot_test.subjects.abilities import Pictures

MAX_PICTURED_CAUSES = 10
PICTURES_PER_CAUSE = 5


def galleries(
    campaign: Campaign,
    results: Results,
    causes: Sequence[Cause],
    experiments: Mapping[Scenario, Outcome],
) -> list[list[dict[str, Any]]]:
    """For each cause, its shrunk scenario and failures spread over the campaign, as PNG.

    The shrunk scenario's ``test`` is None.
    """
    if not isinstance(campaign.subject, Pictures):
        return []
    known = {**{row.scenario: row.outcome for row in results.failures}, **experiments}
    found = []
    for cause in causes[:MAX_PICTURED_CAUSES]:
        shrunk = cause.shrunk_scenario(campaign.nominal)
        count = min(len(cause.tests), PICTURES_PER_CAUSE)
        rows = [results.row(cause.tests[i * len(cause.tests) // count]) for i in range(count)]
        shown = [(None, shrunk, known[shrunk])] if shrunk in known else []
        tests = [*shown, *((row.id, row.scenario, row.outcome) for row in rows)]
        pictures = [(id_, campaign.subject.picture(s, outcome)) for id_, s, outcome in tests]
        found.append([{"test": id_, "png": encode_png(p)} for id_, p in pictures if p is not None])
    return found


def encode_png(picture: Any) -> str:
    file = io.BytesIO()
    picture.convert("RGB").quantize(128).save(file, "PNG", optimize=True)
    return base64.b64encode(file.getvalue()).decode()
