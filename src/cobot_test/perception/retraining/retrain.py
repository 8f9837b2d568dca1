"""From a result folder to a fine-tuned model, and to how it does on what it has not seen."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import InputError
from cobot_test.execution.executor import Executor
from cobot_test.perception import scores as perception
from cobot_test.perception.frames import (
    Frames,
    cell_of,
    judged_rows,
    sample_frames,
    training_frames,
)
from cobot_test.perception.retraining import record, selection
from cobot_test.perception.retraining.coco import check_coco_folder, write_coco
from cobot_test.perception.retraining.model import Tunable, check_out
from cobot_test.perception.retraining.settings import NEED_THE_MODEL, RetrainSettings
from cobot_test.perception.retraining.trials import followed_by, run_trials
from cobot_test.store.folder import changed_since
from cobot_test.store.results import Results
from cobot_test.subjects.cell.labels import frame_size
from cobot_test.usercode.user_files import hash_file

HELD_OUT_FRAMES = 500  # at most; a third as many as are selected
WORKPLACE_RATE = 0.001  # at the race's rate, the deeper network of other cells forgets people
IN_DOMAIN = 500  # ordinary frames that DeepKnowledge needs

log = logging.getLogger(__name__)


def retrain(
    results: Results,
    out: Path | None,
    coco: Path | None,
    settings: RetrainSettings,
    overrides: Mapping[str, Any],
    open_executor: Callable[[Plan], Executor],
) -> dict[str, Any]:
    """Writes the model to `out` and its frames to `coco`, and gives what ``retrain.json`` holds.

    Without `out` nothing is trained or stored, and the result has no model and no trials.
    """
    if out is None and coco is None:
        raise InputError("there is nothing to write. Give --out MODEL, --coco FOLDER or both.")
    plan = results.plan(overrides)
    size = frame_size(cell_of(plan))
    if cell_of(plan).beyond_scene and "rate" not in settings.model_fields_set:
        settings = settings.model_copy(update={"rate": WORKPLACE_RATE})
    rows, held_out = selection.split(judged_rows(results), settings.hold_out, settings.seed)
    selection.shares(rows, settings)
    if coco is not None:
        check_coco_folder(coco)
    if out is not None:
        check_out(out, plan, results.meta["hashes"].values())
    needed = out is not None or any(name in NEED_THE_MODEL for name in settings.select)
    model = Tunable(plan) if needed else None

    count = settings.ordinary if out is not None else 0
    rendered = max(count, IN_DOMAIN * ("deepknowledge" in settings.select))
    ordinary = None
    if rendered:
        ordinary = training_frames(plan, rendered, settings.seed, "--ordinary")
        ordinary = ordinary.resized(size)
    log.info("Replaying tests for their frames.")
    with closing(open_executor(plan)) as executor:
        network, inside = model.network if model else None, ordinary.frames if ordinary else None
        chosen = selection.Selector(plan, executor, settings, network, inside)(rows)
        unseen = None
        if held_out:
            wanted = min(HELD_OUT_FRAMES, settings.frames // 3 + 1)
            unseen = sample_frames(plan, executor, held_out, wanted, settings.seed)
    if coco is not None:
        write_coco(coco, {"train": chosen, **({"val": {"held_out": unseen}} if unseen else {})})

    changed = changed_since(results, plan)
    content: dict[str, Any] = {
        "version": record.VERSION,
        **dict.fromkeys(("model", "model_hash", "base_hash", "cells")),
        "coco": coco and str(coco),
        "settings": settings.model_dump(mode="json"),
        "training": _describe(chosen, count),
        "trials": {},
        "warnings": _cautions(chosen, settings, changed),
    }
    if model is None or out is None:
        return content

    log.info("Training.")
    rehearsed = [ordinary.first(count)] if ordinary and count else []
    model.tune([*chosen.values(), *rehearsed], settings, out)
    log.info("Wrote %s. Trying it on scenarios that it was not trained on.", out)
    tuned = followed_by(overrides, {"subject.system.model": str(out.resolve())})
    as_recorded = not (overrides or changed) and plan.campaign.subject.repeatable()
    trials, warnings = run_trials(
        results, (overrides, tuned), held_out, as_recorded, settings, open_executor
    )
    content |= {
        "model": str(out),
        "model_hash": hash_file(out),
        "base_hash": hash_file(model.path),
        "cells": unseen and _cells(unseen, before=plan, after=results.plan(tuned)),
        "trials": trials,
        "warnings": content["warnings"] + warnings,
    }
    return content


def _describe(chosen: Mapping[str, Frames], ordinary: int) -> dict[str, Any]:
    rows = {shot.row.id: shot.row for frames in chosen.values() for shot in frames.shots}
    return {
        "tests": len(rows),
        "failures": sum(map(selection.failed, rows.values())),
        "frames": {name: len(frames.shots) for name, frames in chosen.items()},
        "ordinary": ordinary,
    }


def _cautions(
    chosen: Mapping[str, Frames], settings: RetrainSettings, changed: list[str]
) -> list[str]:
    found = [f"Changed since the campaign ran: {', '.join(changed)}."] if changed else []
    found += [f"No frames were selected by '{n}'." for n in settings.select if n not in chosen]
    if skipped := max(frames.skipped for frames in chosen.values()):
        found.append(f"{skipped} tests ended in an error when replayed, and gave no frames.")
    return found


def _cells(frames: Frames, **plans: Plan) -> dict[str, Any]:
    """Scores the files themselves, as a campaign would run them."""
    scores = {when: perception.cell_scores(plan, frames) for when, plan in plans.items()}
    return {"frames": len(frames.shots), **scores}
