"""Every coverage figure of a campaign, as ``coverage.json`` holds them."""

import os
from typing import Any

from cobot_test.adequacy.combinations import measure_combinations
from cobot_test.adequacy.coverage_file import document, write_coverage
from cobot_test.adequacy.coverage_settings import FOR_MODELS, check_settings
from cobot_test.campaign.executor import Executor
from cobot_test.campaign.results import Results


def of_campaign(
    campaign: Results | str | os.PathLike[str],
    *,
    executor: Executor | None = None,
    write: bool = True,
    **settings: Any,
) -> dict[str, Any]:
    """Measures a result folder, and writes its ``coverage.json`` unless `write` is false.

    ``result["measures"][name]["share"]`` is 0 to 1. A measure that cannot be taken is left out,
    and ``result["notes"]`` says why.

    Args:
        executor: replays tests for their frames; by default a new pool of workers.
        settings: the command's flags, as in ``t=3``. With ``frames=0`` only the t-way measures
            are taken, and none of the campaign's code is run.
    """
    chosen = check_settings(settings, FOR_MODELS, "a result folder")
    results = campaign if isinstance(campaign, Results) else Results.load(campaign)
    part = measure_combinations(results, chosen.t, chosen.bins)
    content = document(part, chosen.model_dump(mode="json", exclude=set(FOR_MODELS)), results)
    if write:
        write_coverage(results, content)
    return content
