"""Writes everything that derives from a campaign's store."""

from cobot_test.campaign.executor import Executor
from cobot_test.campaign.replay import replay
from cobot_test.campaign.results import Results
from cobot_test.report.html import write_report


def publish_report(results: Results, executor: Executor) -> None:
    """Writes the report. The worst failure is run again, to be filmed."""
    summary = results.summary
    worst = summary["worst"] and replay(
        executor, results.row(summary["worst"]["id"]), summary["seed"]
    )
    write_report(results, worst)
