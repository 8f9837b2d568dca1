"""All that ``cobot-test run`` can do: the search, here or as a ROS graph, and then the gate."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from cobot_test.campaign.plan import load_plan
from cobot_test.execution.executors import open_executor
from cobot_test.execution.jobs import OnProgress
from cobot_test.gates.results import GateResult
from cobot_test.ros.graph import Run
from cobot_test.store.folder import folder_for
from cobot_test.store.results import Results
from cobot_test.workflows.run import run_plan

log = logging.getLogger(__name__)


def run_and_gate(
    asked: Run,
    *,
    ros: bool,
    gate: bool,
    junit: Path | None,
    executor: str,
    ray_address: str | None,
    progress: Callable[[], AbstractContextManager[OnProgress]],
) -> tuple[Results, GateResult | None]:
    """`progress` is entered once for the search, and once for the gate."""
    with ExitStack() as stack:
        if gate:  # a plain run does without these libraries
            from cobot_test.report.junit import reporting_errors, write_gate
            from cobot_test.workflows import acceptance

            stack.enter_context(reporting_errors(junit, "gate"))
        plan = load_plan(asked.campaign, asked.overrides)
        if gate:
            acceptance.verify_coverage(plan)
        folder = folder_for(plan, asked.out)
        opened = open_executor(executor, plan, asked.workers, ray_address)
        stack.enter_context(closing(opened))
        with progress() as on_progress:
            if ros:
                from cobot_test.ros.supervisor import run_graph

                run_graph(asked, asked.domain, on_progress, log.info)
                results = Results.load(folder)
            else:
                results = run_plan(
                    plan,
                    folder,
                    opened,
                    report=asked.report,
                    retry_errors=asked.retry_errors,
                    on_progress=on_progress,
                )
        if not gate:
            return results, None
        with progress() as on_progress:
            judged = acceptance.gate(plan, results, opened, on_progress)
        if junit is not None:
            write_gate(junit, judged)
        return results, judged
