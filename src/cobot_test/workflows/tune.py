"""Tuning a campaign's design, as ``cobot-test tune`` does, and the files that this leaves."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from cobot_test.campaign.plan import CampaignSource, Plan, load_plan
from cobot_test.core.errors import InputError
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Executor
from cobot_test.execution.executors import open_executor
from cobot_test.execution.jobs import OnProgress
from cobot_test.formats.csv_escaping import csv_text
from cobot_test.formats.files import replace_file
from cobot_test.gates.changes import changes_between
from cobot_test.store.folder import as_begun, folder_for, open_for_run
from cobot_test.store.records import Row
from cobot_test.store.results import Results, write_tables
from cobot_test.subjects.abilities import unreal_in
from cobot_test.tuning.bench import searching
from cobot_test.tuning.designs import Design, Designs
from cobot_test.tuning.journal import DATABASE, open_journal
from cobot_test.tuning.recommended import campaign_text
from cobot_test.tuning.result import Tuning, result_of
from cobot_test.tuning.sizes import LEAST_BUDGET
from cobot_test.tuning.tuner import Tuner
from cobot_test.usercode.trust import announce
from cobot_test.workflows.runner import Runner

RECOMMENDED, CONFIRMATION = "recommended.yaml", "confirmation"
FILES = {"plot": "front.png", "table": "designs.csv", "result": "tuning.json"}


def tune(
    campaign: CampaignSource,
    out: str | os.PathLike[str] | None = None,
    *,
    budget: int | None = None,
    workers: int | None = None,
    executor: str = "local",
    ray_address: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    on_progress: OnProgress | None = None,
) -> Tuning:
    """Tunes a campaign, or goes on if `out` holds the same tuning.

    The arguments are as for `run`, but a function must be named, as a campaign file names it.
    """
    plan = load_plan(campaign, overrides)
    folder = folder_for(plan, out)
    folder = folder.with_name(f"{folder.name}-tuned") if out is None else folder
    designs = Designs(plan := as_begun(plan, folder, database=DATABASE))
    for variant in designs.variants:  # a choice may name code that the campaign itself does not
        announce({"subject": variant.model_dump(mode="json")}, plan.user_files.folders, None)
    budget = plan.campaign.search.budget if budget is None else budget
    if budget < LEAST_BUDGET:
        problem = f"{budget} simulations cannot both choose a design and confirm it"
        raise InputError(f"budget: {problem}. Give {LEAST_BUDGET} or more; 200 is usual.")
    with (
        closing(open_executor(executor, plan, workers, ray_address, designs.variants)) as opened,
        open_journal(
            folder, plan, designs, [RECOMMENDED, CONFIRMATION, *FILES.values()]
        ) as journal,
    ):
        tuner = Tuner(plan, designs, journal, opened, budget, on_progress or (lambda _: None))
        if tuner.sizes.budget != journal.get("budget"):  # more tests may overturn what these say
            for name in (RECOMMENDED, *FILES.values()):
                (folder / name).unlink(missing_ok=True)
            journal.set("budget", tuner.sizes.budget)
        tuner.run()
        return _publish(tuner, plan, folder, opened)


def _publish(tuner: Tuner, plan: Plan, folder: Path, executor: Executor) -> Tuning:
    from cobot_test.report.front import draw_front

    tuning = result_of(tuner, plan.campaign)
    files = dict(FILES)
    _set_aside(folder / CONFIRMATION, tuner)
    if design := tuner.confirmed():
        replace_file(folder / RECOMMENDED, campaign_text(tuner.designs, design, folder))
        confirmation = _keep_confirmation(tuner, design, folder, executor)
        tuning["warnings"] += [
            f"In the confirmation: {w}" for w in confirmation.summary["warnings"]
        ]
        chosen = tuner.designs.plan_of(design)
        unreal = unreal_in(chosen.campaign.subject)
        tuning["warnings"] += [w for w in unreal if w not in confirmation.summary["warnings"]]
        tuning["warnings"] += changes_between(plan, chosen).caveats
        tuning["warnings"] += [
            f"{RECOMMENDED} fixes {name}, as the tuning was begun before that could vary. Remove "
            "the key to test further."
            for name in plan.held
        ]
        files |= {"campaign": RECOMMENDED, "confirmation": CONFIRMATION}
    tuning["files"] = {what: str(folder / name) for what, name in files.items()}
    replace_file(folder / FILES["plot"], draw_front(tuning))
    replace_file(folder / FILES["table"], _table(tuning))
    replace_file(folder / FILES["result"], json.dumps({**tuning, "files": files}, indent=2) + "\n")
    return tuning


def _set_aside(folder: Path, tuner: Tuner) -> None:
    """The confirmation of an earlier recommendation must not pass for that of this one."""
    if not (folder / "campaign.db").exists():
        return
    seed = Results.load(folder).meta["campaign"]["search"]["seed"]
    if not tuner.confirmed() or seed != tuner.journal.stages[-1].search["seed"]:
        names = (folder.with_name(f"earlier-{folder.name}-{n}") for n in count(1))
        folder.rename(next(name for name in names if not name.exists()))


def _keep_confirmation(tuner: Tuner, design: Design, folder: Path, executor: Executor) -> Results:
    """As an ordinary result folder of the recommended campaign, which other commands can read."""
    runs, settings = tuner.confirmation(), tuner.journal.stages[-1].search
    plan = searching(load_plan(folder / RECOMMENDED), {**settings, "budget": len(runs)})
    checks = [run for run in tuner.history.of[design].values() if run.case.check]
    with open_for_run(folder / CONFIRMATION, plan) as store:
        first: dict[Scenario, int] = {}
        times: Counter[Scenario] = Counter()
        stored = {row.id for row in store.rows()}
        for id_, run in enumerate(runs):
            scenario = run.case.scenario
            twin = first.setdefault(scenario, id_)
            if id_ not in stored:
                twin_id = None if twin == id_ else twin
                store.put(Row(id_, scenario, run.outcome, twin_id, repeat=times[scenario]))
            times[scenario] += 1
        preflight = [{"name": run.case.check, "problem": run.problem} for run in checks]
        store.set_meta({"preflight": preflight, "imported": tuner.journal.get("imported") or {}})
        Runner(plan, store, executor).run()  # nothing is left to simulate, but it sums up
        write_tables(results := Results.of(store))
    return results


def _table(tuning: Tuning) -> str:
    keys = list(tuning["designs"][0]["design"]) if tuning["designs"] else []
    figures = ("margin", "output", "needless_stops", "tests", "faced", "searched", "fault")
    rows: list[list[Any]] = [[*keys, *figures, "on_front", "recommended"]]
    for tried in tuning["designs"]:
        values = [
            json.dumps(v) if isinstance(v, dict | list) else v for v in tried["design"].values()
        ]
        marks = tried in tuning["front"], tried["design"] == tuning["recommended"]
        rows.append([*values, *map(dict(tried).get, figures), *marks])
    return csv_text(rows)
