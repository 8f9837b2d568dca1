"""The analysis node: once the campaign is done, it writes the report from the store."""

from cobot_test.campaign.plan import Plan
from cobot_test.report import text
from cobot_test.ros import graph
from cobot_test.ros.graph import Run
from cobot_test.ros.participant import Participant
from cobot_test.store.folder import folder_for


def serve(participant: Participant, run: Run, plan: Plan) -> None:
    reports = participant.inbox(graph.PROGRESS, "cobot_test/msg/Progress")
    participant.wait(lambda: reports and reports[-1].finished)
    if not run.report:
        return
    from cobot_test.workflows.analyze import analyze

    summary = analyze(folder_for(plan, run.out), budget=0)
    if not run.quiet:
        for warning in summary["warnings"]:
            print(f"Warning: {warning}")
        print(f"{summary['name']}: {text.finding(summary)}")
        for cause in summary.get("causes") or ():
            print(f"  {text.headline(cause)}")
        print(f"Report: {summary['report']}")
        print(text.DISCLAIMER)
