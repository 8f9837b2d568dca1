"""``cobot-test coverage``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cobot_test.cli import options, output
from cobot_test.core.errors import InputError
from cobot_test.formats.files import user_path

QUESTION = "Measure"
DATA, CAMPAIGN, NEURONS = "Data: .npy, FILE.npz:NAME or an image folder", "Campaign", "Neurons"
KNOWLEDGE, ATTACKS = "DeepKnowledge", "Attacks"
MODELS = (".keras", ".h5", ".hdf5", ".tflite", ".onnx")


def _in(panel: str, words: str, default: str | float = "", metavar: str | None = None) -> Any:
    """A flag whose default is the library's, so that one that was given can be told apart."""
    shown = str(default) or False
    return Option(help=words, show_default=shown, metavar=metavar, rich_help_panel=panel)


Text = str | None
Whole = int | None
Number = float | None


def coverage(
    source: Annotated[Path, Argument(metavar="DIR|MODEL", help="A result folder, or a model.")],
    inputs: Annotated[Text, _in(DATA, "A model's test inputs.", metavar="DATA")] = None,
    labels: Annotated[Text, _in(DATA, "Their classes, or 'folders'.", metavar="DATA")] = None,
    training: Annotated[Text, _in(DATA, "What it was trained on.", metavar="DATA")] = None,
    out_of_domain: Annotated[Text, _in(DATA, "Inputs unlike those.", metavar="DATA")] = None,
    range: Annotated[Text, _in(DATA, "The model's black and white.", "0,1", "A,B")] = None,
    t: Annotated[Whole, _in(CAMPAIGN, "How many features are combined.", 2)] = None,
    bins: Annotated[Whole, _in(CAMPAIGN, "Bins of each range.", 4)] = None,
    frames: Annotated[Whole, _in(CAMPAIGN, "Frames to replay; 0 for t-way alone.", 1000)] = None,
    training_frames: Annotated[Whole, _in(CAMPAIGN, "Training frames to render.", 3000)] = None,
    model: Annotated[Path | None, _in(CAMPAIGN, "Run on the frames.", "the campaign's")] = None,
    pooling: Annotated[Text, _in(NEURONS, "Over a filter's positions.", "mean", "mean|max")] = None,
    threshold: Annotated[Number, _in(NEURONS, "Of threshold coverage.", 0.75)] = None,
    change: Annotated[Number, _in(NEURONS, "Of value change coverage.", 0.5)] = None,
    top_k: Annotated[Whole, _in(NEURONS, "Of top-k coverage.", 3)] = None,
    sections: Annotated[Whole, _in(NEURONS, "Of k-multisection and surprise.", 1000)] = None,
    layer: Annotated[Text, _in(NEURONS, "Of surprise.", "the last hidden one")] = None,
    max_surprise: Annotated[Number, _in(NEURONS, "The end of its sections.", 2)] = None,
    batch_size: Annotated[Whole, _in(NEURONS, "Inputs in memory at once.", 64)] = None,
    z: Annotated[Whole, _in(KNOWLEDGE, "Neurons to keep.", 5)] = None,
    support: Annotated[Text, _in(KNOWLEDGE, "Of the distances.", "bins", "bins|classes")] = None,
    contest: Annotated[Text, _in(KNOWLEDGE, "network, layer or standardised.", "auto")] = None,
    min_inputs: Annotated[Whole, _in(KNOWLEDGE, "That must prefer a neuron.", 5)] = None,
    attack: Annotated[
        list[str] | None, _in(ATTACKS, "fgsm, bim, mim, pgd or all.", metavar="A,B")
    ] = None,
    epsilon: Annotated[Number, _in(ATTACKS, "The largest change, of the range.", 0.03)] = None,
    steps: Annotated[Whole, _in(ATTACKS, "Of all but fgsm.", 10)] = None,
    save_attacks: Annotated[Path | None, _in(ATTACKS, "A folder for METHOD.npy.")] = None,
    seed: Annotated[int | None, Option(help="Of the frames and of pgd.", show_default="0")] = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Measure how far the tests cover the features, the perception and its network."""
    flags = {key: value for key, value in locals().items() if value is not None}
    del flags["source"], flags["as_json"]
    source = user_path(source)
    of_a_model = not source.is_dir() and (source.suffix.lower() in MODELS or inputs is not None)
    for key in ("model", "workers") if of_a_model else ("inputs", "labels"):
        if key in flags:
            what = "a model" if of_a_model else "a result folder"
            raise InputError(f"--{key} means nothing for {what}. Leave it out.")
    if of_a_model and inputs is None:
        raise InputError(f"{source} is a model. Give its test inputs with --inputs.")
    with output.working():
        from cobot_test.cli.coverage_text import print_coverage
        from cobot_test.store.folder import can_write
        from cobot_test.workflows.coverage import of_campaign, of_model

        result = of_model(source, **flags) if of_a_model else of_campaign(source, **flags)
    if as_json:
        output.print_json(result)
    else:
        print_coverage(result, source if not of_a_model and can_write(source) else None)
