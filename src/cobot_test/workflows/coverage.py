"""Coverage of a campaign or of a model. The `settings` are the command's flags, as ``top_k=2``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cobot_test.adequacy.combinations import measure_combinations
from cobot_test.adequacy.coverage_settings import (
    FOR_CAMPAIGNS,
    FOR_MODELS,
    CoverageSettings,
    check_settings,
    flag,
)
from cobot_test.adequacy.result import Coverage, document
from cobot_test.core.errors import InputError
from cobot_test.execution.executor import Executor
from cobot_test.formats.files import Place, user_path
from cobot_test.store.results import Results
from cobot_test.workflows.gates import keep_result

if TYPE_CHECKING:
    from cobot_test.adequacy.inputs import Source


def of_campaign(
    campaign: Results | Place,
    *,
    model: Any = None,
    training: "Source | None" = None,
    out_of_domain: "Source | None" = None,
    save_attacks: Place | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    write: bool = True,
    **settings: Any,
) -> Coverage:
    """Measures a result folder, and writes its ``coverage.json`` unless `write` is false.

    With ``frames=0``, or on a subject without a camera, only the t-way measures are taken, and
    none of the campaign's code is run.

    Args:
        model: a Keras model or file to run on the frames; by default the campaign's own.
        training, out_of_domain: arrays, files or folders; by default rendered frames.
        executor: replays tests for their frames; by default a new pool of `workers`.
    """
    unused = FOR_MODELS if model is None else ()
    chosen = check_settings(settings, unused, "a result folder without --model")
    save = _destination(save_attacks, chosen)
    results = campaign if isinstance(campaign, Results) else Results.load(campaign)
    given = {"model": model, "training": training, "out_of_domain": out_of_domain}
    asked = [key for key, value in given.items() if value is not None]
    asked += ["attack"] if chosen.attack else []
    part = measure_combinations(results, chosen.t, chosen.bins)
    if results.meta["campaign"]["subject"]["kind"] == "cell" and chosen.frames:
        from cobot_test.perception.frame_coverage import Extras, measure_frames

        extras = Extras(model, training, out_of_domain, save)
        part |= measure_frames(results, chosen, extras, bool(asked), executor, workers)
    elif asked:
        raise InputError(
            f"{flag(asked[0])} needs frames, which come from a campaign on the cell with --frames "
            "above 0. Leave it out."
        )
    content = document(part, chosen.model_dump(mode="json", exclude=set(unused)), results)
    if write:
        keep_result(results, "coverage", content)
    return content


def of_model(
    model: Any,
    inputs: "Source",
    *,
    labels: "Source | None" = None,
    training: "Source | None" = None,
    out_of_domain: "Source | None" = None,
    save_attacks: Place | None = None,
    **settings: Any,
) -> Coverage:
    """Measures how far `inputs` cover a Keras model, or the one in a file.

    Each set of inputs is an array, a ``.npy`` file, ``FILE.npz:NAME`` or a folder of images.
    """
    from cobot_test.adequacy.inputs import Feed, open_inputs
    from cobot_test.adequacy.model_coverage import Data, load_model, measure_model, open_labels

    chosen = check_settings(settings, FOR_CAMPAIGNS, "a model")
    save = _destination(save_attacks, chosen)
    if out_of_domain is not None and training is None:
        raise InputError("--out-of-domain is compared with the training data. Add --training.")
    loaded = load_model(model)
    feed = Feed.of(loaded, chosen.range)
    tests = open_inputs(inputs, feed, "--inputs")
    data = Data(
        tests,
        None if training is None else open_inputs(training, feed, "--training"),
        None if out_of_domain is None else open_inputs(out_of_domain, feed, "--out-of-domain"),
        None if labels is None else open_labels(labels, inputs, len(tests)),
    )
    part = measure_model(loaded, feed, data, chosen, save=save)
    return document(part, chosen.model_dump(mode="json", exclude=set(FOR_CAMPAIGNS)), None)


def _destination(save: Place | None, settings: CoverageSettings) -> Path | None:
    """Where attacked inputs go. It is checked before the long part."""
    if save is None:
        return None
    if not settings.attack:
        raise InputError("--save-attacks has nothing to save. Add --attack.")
    folder = user_path(save)
    for method in settings.attack:
        if (path := folder / f"{method}.npy").exists():
            raise InputError(f"--save-attacks: {path} exists. Move it, or choose another folder.")
    return folder
