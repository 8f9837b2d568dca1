"""The perception's scores and the coverage that acceptance criteria ask for.

Each figure is a share with the words for what it is a share of, or None with the reason.
"""

import logging
import re
from contextlib import suppress

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CobotTestError, InputError, SettingError, suggest
from cobot_test.execution.executor import Executor
from cobot_test.store.results import Results

Figure = tuple[float | None, str]
_T_WAY = re.compile(r"([1-9])_way(_non_vacuous)?")
_OF_PERCEPTION = {
    "recall": "of the frames with the person in view",
    "precision": "of the detections",
}

log = logging.getLogger(__name__)


def verify_coverage(plan: Plan) -> None:
    """Refuses a misspelt measure now, and not after the campaign."""
    if not (wanted := plan.campaign.acceptance.min_coverage):
        return
    from cobot_test.adequacy.neural import MEANINGS

    known = [*MEANINGS, "surprise", "deepknowledge_preferred", "deepknowledge_gained"]
    with plan.source.blamed("acceptance", "min_coverage"):
        for name in wanted:
            if name not in known and not _T_WAY.fullmatch(name):
                remedy = suggest(name, ["2_way", "2_way_non_vacuous", *known])
                raise SettingError((name,), f"this is no measure of coverage. {remedy}")


def perception_shares(plan: Plan, results: Results, executor: Executor) -> dict[str, Figure]:
    from cobot_test.perception.frames import campaign_frames
    from cobot_test.perception.scores import assess

    try:
        log.info("Replaying tests for their frames, for the gate.")
        frames = campaign_frames(results, plan, executor, plan.campaign.acceptance.frames)
        scores = assess(plan, frames)["overall"]["person"]
    except CobotTestError as error:
        return dict.fromkeys(_OF_PERCEPTION, (None, str(error)))
    if frames.skipped or scores is None:
        why = f"{frames.skipped} tests ended in an error when replayed"
        why = why if frames.skipped else "the system shows no detections"
        return dict.fromkeys(_OF_PERCEPTION, (None, why))
    return {
        name: (scores[name], "there was nothing to count" if scores[name] is None else words)
        for name, words in _OF_PERCEPTION.items()
    }


def coverage_shares(plan: Plan, results: Results, executor: Executor) -> dict[str, Figure]:
    """With the defaults of ``cobot-test coverage``, whose file is written if there is none."""
    wanted = plan.campaign.acceptance
    if not wanted.min_coverage:
        return {}
    from cobot_test.adequacy.coverage import of_campaign
    from cobot_test.adequacy.coverage_file import read_coverage, write_coverage

    strengths = {name: _T_WAY.fullmatch(name) for name in wanted.min_coverage}
    frames = 0 if all(strengths.values()) else wanted.frames
    figures: dict[str, Figure] = {}
    found: dict[str, dict] = {}
    notes: list[str] = []
    for name, match in sorted(strengths.items(), key=lambda item: item[1] is not None):
        try:
            if name not in found and (match or not found):
                t, replayed = (int(match[1]), 0) if match else (None, frames)
                content = of_campaign(results, executor=executor, write=False, t=t, frames=replayed)
                found, notes = found | content["measures"], notes + content["notes"]
                with suppress(InputError):
                    if read_coverage(results) is None:
                        write_coverage(results, content)
        except CobotTestError as error:
            notes.append(str(error))
        if name in found:
            figures[name] = found[name]["share"], f"of {found[name]['total']:,}"
        else:
            figures[name] = None, " ".join(dict.fromkeys(notes)) or "the subject has no network"
    return {name: figures[name] for name in wanted.min_coverage}
