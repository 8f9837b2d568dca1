"""Stories of tests and a coarse map of sight. They are stored, as the report runs no user code."""

import logging
from collections.abc import Mapping
from typing import Any

from cobot_test.analysis.dataset import Dataset
from cobot_test.campaign.config import Campaign
from cobot_test.core.errors import InputError
from cobot_test.report.content import Content
from cobot_test.report.gallery import encode_png
from cobot_test.report.plots import shown_tests
from cobot_test.store.records import Film
from cobot_test.store.results import Results
from cobot_test.subjects.abilities import MapsSight, TellsStories
from cobot_test.subjects.sight import Sight, Survey

GLANCE = Survey(spacing=0.3, beyond=1.0, moments=4)  # it costs about as much as one test
MANY_STORIES = 300

log = logging.getLogger(__name__)


def stories_and_sight(
    campaign: Campaign, results: Results, films: Mapping[int, Film]
) -> dict[str, Any]:
    """What the folder's record lacks: the stories of the tests that are shown, and blind spots."""
    subject, found = campaign.subject, {}
    if isinstance(subject, TellsStories):
        content = Content(results.summary, Dataset.from_results(results), {}, results, films)
        shown = (results.rows[position] for position in shown_tests(content))
        rows = [row for row in shown if str(row.id) not in content.stories]
        if len(rows) > MANY_STORIES:
            log.info("Writing the stories of %d tests.", len(rows))
        new = {str(row.id): subject.story(row.scenario) for row in rows}
        found["stories"] = {**content.stories, **new}
    if "sight" not in results.meta and not subject.rule_out(campaign.nominal):
        try:
            found["sight"] = _blind_spots(campaign)
        except InputError as error:
            log.info("The report shows no blind spots: %s", error)
    return found


def _blind_spots(campaign: Campaign) -> dict[str, Any]:
    """`places` are within the protective distance, and `hidden` counts them for each posture."""
    if not isinstance(subject := campaign.subject, MapsSight):
        return {}
    sight = subject.sight_map(campaign.nominal, GLANCE)
    hidden = (sight.states == Sight.HIDDEN).any(axis=2) & sight.near
    return {
        "png": encode_png(subject.draw_sight(campaign.nominal, sight)),
        "spacing": GLANCE.spacing,
        "places": int(sight.near.any(axis=1).sum()),
        "hidden": dict(zip(sight.postures, hidden.sum(axis=0).tolist(), strict=True)),
    }
