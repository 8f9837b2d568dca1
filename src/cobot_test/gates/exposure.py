"""How much a campaign's passes show."""

from decimal import ROUND_CEILING

import numpy as np

from cobot_test.analysis.risk.interval import upper_limit
from cobot_test.analysis.risk.result import Risk
from cobot_test.campaign.config import Campaign
from cobot_test.core.outcome import Verdict
from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted
from cobot_test.gates.results import Exposure
from cobot_test.store.results import Results
from cobot_test.subjects.work import work_of


def exposure(campaign: Campaign, results: Results, sample: Risk | None) -> Exposure:
    """Of the tests that were run. A repeat that only copies an outcome adds nothing."""
    work = work_of(campaign.subject)
    judged = [r.outcome for r in results.rows if r.independent and r.outcome.verdict.judged]
    failed = sum(outcome.verdict is Verdict.FAIL for outcome in judged)
    exposed = sum(map(work.exposed, judged))
    limit = upper_limit(np.ones(failed), np.ones(exposed - failed), 1.0)
    bound = f"a failure rate above {percent(limit, None, ROUND_CEILING)} among such tests"
    words = f"{counted(exposed, 'test')} exposed the system, and {failed or 'none'} failed. "
    if campaign.search.strategy == "random":
        words += (
            f"At 95% confidence that rules out {bound}, if every feature is uniform over its range."
        )
    else:
        words += (
            f"A random sample of that size would rule out {bound}, at 95% confidence. A search's "
            "tests are no random sample, so this is only a guide."
        )
    if sample:
        high = percent(sample["high"], None, ROUND_CEILING)
        words += (
            f" Of {sample['tests']:,} scenarios drawn as in operation, {sample['exposed']:,} "
            f"exposed it. They rule out a rate above {high} of all scenarios."
        )
    cut = sum(map(work.cut_off, judged))
    return Exposure(exposed=exposed, failed=failed, cut_short=cut, rules_out=limit, words=words)
