import json
import shutil
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import cobot_test
from cobot_test.campaign.plan import load_plan
from cobot_test.cli.app import app
from cobot_test.cli.coverage_text import print_coverage
from cobot_test.execution.pool import ProcessPool
from cobot_test.formats.percent import percent
from cobot_test.models.tensorflow import import_tensorflow
from cobot_test.workflows.coverage import of_campaign
from cobot_test.workflows.run import run_plan

pytestmark = pytest.mark.long

needs_tensorflow = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")


def command(line):
    """In this process, which imports TensorFlow only once."""
    return CliRunner().invoke(app, ["coverage", *line.split()], catch_exceptions=False).stdout


def test_pairwise_fills_what_coverage_lists_as_missing(cli, function_campaign, tmp_path):
    features = "x: {min: 0, max: 1}\nn: {min: 1, max: 9, type: int}\nc: {choices: [a, b, c]}"
    campaign = function_campaign("def evaluate(s): return 1.0", features)
    out = tmp_path / "out"
    cobot_test.run(campaign, out, strategy="pairwise", budget=20, workers=1, report=False)
    # Neither the campaign's code nor TensorFlow is needed.
    (tmp_path / "subject.py").unlink()
    (tmp_path / "tensorflow.py").write_text("raise SystemExit('imported')")
    found = json.loads(cli("coverage", "out", "--json").stdout)
    assert found == json.loads((out / "coverage.json").read_text())
    assert (found["measures"]["2_way"]["covered"], found["features"]["missing"]) == (40, [])
    triples = command(f"{out} --t 3")
    assert "of 48 combinations" in triples
    assert triples.count("Missing: x ") == 8
    with pytest.raises(cobot_test.InputError, match="--attack needs frames"):
        command(f"{out} --attack all")


def test_a_zipped_folder_is_measured_and_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.make_archive("old", "zip", Path(__file__).parents[1] / "fixtures/format-1", "function")
    printed = command("old.zip")
    assert "1_way" in printed
    assert "coverage.json" not in printed
    assert [path.name for path in tmp_path.iterdir()] == ["old.zip"]


def test_only_all_is_shown_as_100_percent_and_only_none_as_0():
    shown = [percent(share) for share in (0, 0.0002, 0.5, 0.9998, 1, None)]
    assert shown == ["0.0%", "0.02%", "50.0%", "99.9%", "100.0%", "-"]


@needs_tensorflow
def test_a_model_file_is_measured_and_attacked_in_its_own_range(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keras = import_tensorflow("this test").keras
    layers = keras.layers.Flatten(), keras.layers.Dense(2, "relu"), keras.layers.Dense(2, "softmax")
    model = keras.Sequential([keras.Input((1, 2, 1)), *layers])
    model.set_weights([np.eye(2), np.zeros(2)] * 2)  # the class is the brighter pixel
    model.save("m.keras")
    pixels = np.array([[[200, 20]], [[100, 130]], [[255, 240]], [[10, 90]]], np.uint8)
    np.savez("d.npz", x=pixels, y=[0, 1, 0, 0], floats=pixels / 1.0)
    line = "m.keras --inputs d.npz:x --labels d.npz:y --range 0,255 --attack FGSM,pgd --epsilon 0.1"
    found = json.loads(command(f"{line} --save-attacks out --batch-size 3 --json"))
    # Each pixel moves by 25.5, which overturns every lead of less than 51.
    for attack in found["attacks"].values():
        assert (attack["before"], attack["after"], attack["changed"]) == (3 / 4, 1 / 4, 2 / 4)
        assert attack["measures"]["sign_change"] == 1 / 2
    expected = [174.5, 45.5, 125.5, 104.5, 229.5, 255, 0, 115.5]
    assert np.load("out/fgsm.npy").ravel() == pytest.approx(expected, abs=1e-3)
    assert "75.0%   25.0%   25.0%" in command(line)
    assert "past black or white" in command("m.keras --inputs d.npz:floats")
    mixed = command("m.keras --inputs d.npz:x --training d.npz:floats")
    assert "Some training inputs reach from 10 to 255" in mixed
    np.save("blank.npy", [[1, 0], [0, 0], [0, 1], [1, 0]])
    (tmp_path / "images" / "right").mkdir(parents=True)  # alone, it would pass for class 0
    Image.fromarray(pixels[3]).save("images/right/0.png")
    for wrong, message in {
        "m.keras --inputs images --labels folders": "has 2 classes, and these labels tell 1",
        "m.keras --inputs d.npz:x --labels blank.npy": "row 1 marks no single class",
        f"{line} --save-attacks out": "fgsm.npy exists",
        "m.keras": "Give its test inputs",
        "m.keras --inputs d.npz:floats --attack bim": "Give those ends with --range",
        "m.keras --inputs d.npz:x --labels d.npz:x": "--labels has the shape",
        "m.keras --inputs d.npz:x --t 3": "--t means nothing for a model",
    }.items():
        with pytest.raises(cobot_test.InputError, match=message):
            command(wrong)


@needs_tensorflow
def test_a_campaign_on_the_cell_gets_every_measure(tmp_path, monkeypatch, capsys):
    soon = {f"features.{who}_wait.max": 2 for who in ("human", "robot")}
    soon |= {f"features.{who}_speed.min": 0.45 for who in ("human", "robot")}
    plan = load_plan(overrides=soon | {"search.strategy": "random", "search.budget": 1})
    with closing(ProcessPool(plan, 1)) as pool:
        results = run_plan(plan, tmp_path, pool, report=False)
        small = {"executor": pool, "frames": 8, "training_frames": 60}
        found = of_campaign(results, attack="fgsm", z=2, **small)
        monkeypatch.setitem(sys.modules, "tensorflow", None)
        without = of_campaign(results, **small)
        with pytest.raises(cobot_test.InputError, match="pip install"):
            of_campaign(results, attack="fgsm", **small)
    assert len(found["measures"]) == 6 + 12
    assert not any("stand in" in note for note in found["notes"])
    assert found["network"]["inputs"] == found["perception"]["frames"] == 8
    # Keras and LiteRT see the same person, and the attack hides part of them.
    attack = found["attacks"]["fgsm"]
    recall = found["perception"]["overall"]["cells"]["recall"]
    assert attack["after"] < attack["before"] == pytest.approx(recall, abs=0.02)
    print_coverage(found, tmp_path)
    assert "deepknowledge_gained" in capsys.readouterr().out
    assert (without["perception"], without["network"]) == (found["perception"], None)
    assert "needs TensorFlow" in without["notes"][0]
    results.meta["hashes"]["model"] = "another"
    with pytest.raises(cobot_test.InputError, match="before a change to: model"):
        of_campaign(results)
