import re

import pytest

from cobot_test import InputError
from cobot_test.campaign.plan import load_plan, parse_overrides

CLEAN = """\
version: 1
name: example
features:
  light_r: {min: 0.001, max: 1}
  human_wait: {min: 1, max: 50, type: int}
subject:
  kind: cell
  system:
    perception: cnn
search:
  strategy: random
  budget: 400
"""


def load(tmp_path, content, **overrides):
    path = tmp_path / "campaign.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    plan = load_plan(path, overrides)
    plan.resolved()
    return plan.campaign


@pytest.mark.parametrize(
    ("old", "new", "line", "remedy"),
    [
        ("budget", "budgte", 12, "Did you mean 'budget'"),
        ("perception: cnn", "percepton: cnn", 9, "Did you mean 'perception'"),
        ("perception: cnn", "perception: cnnn", 9, "Did you mean 'cnn'"),
        ("perception: cnn", "model: gone.tflite", 9, "no file 'gone.tflite'.*Correct the path"),
        ("perception: cnn", "controller: gone:Stop", 9, "no module 'gone'"),
        ("min: 0.001, max: 1", "min: 1, max: 0.5", 4, "min 1 is above max 0.5. Swap them"),
        ("max: 1}", "max: 2}", 4, "less than or equal to 1"),
        ("max: 1}", "max: .nan}", 4, "finite"),
        ("min: 0.001", "min: 0,5", 4, "write it with a point"),
        ("min: 0.001", "min: true", 4, "not a number"),
        ("max: 50", "max: 50.5", 5, "whole number"),
        ("light_r", "light_red", 4, "no such feature. Did you mean 'light_r'"),
        ("light_r", "margin", 4, "Rename it"),
        ("human_wait", "light_r", 5, "already set on line 4. Keep one"),
        ("budget: 400", "budget: 0", 12, "greater than or equal to 1"),
        ("budget: 400", "population: 20", 12, "search.settings.STRATEGY.population"),
        ("budget: 400", "settings: {random: {size: 2}}", 12, "unknown key"),
        ("budget: 400", "objective: fitnes", 12, "Did you mean 'fitness'"),
        ("strategy: random", "strategy: rnadom", 11, "Did you mean 'random'"),
        ("kind: cell", "kind: cel", 7, "Did you mean 'cell'"),
        ("kind: cell", "kind: cell\n  tick: 0.3", 8, "less than or equal to 0.2"),
        ("kind: cell", "kind: cell\n  oracle: {still_speed: 1}", 8, "could never fail"),
        ("kind: cell", "kind: cell\n  camera: {rate: 1e-320}", 8, "or equal to 0.01"),
        ("version: 1", "version: 2", 1, "Upgrade"),
        ("  budget", "\tbudget", 12, "spaces in place of tabs"),
        ("name: example", "name: !!python/name:os.system", 2, "not supported"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_remedy(tmp_path, old, new, line, remedy):
    with pytest.raises(InputError, match=rf"campaign\.yaml:{line}: .*{remedy}"):
        load(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "'0.001'").replace("400", '"400"'),
        re.sub("features|min|kind|cell|random|cnn|int", lambda m: m[0].upper(), CLEAN),
    ],
)
def test_ordinary_variations_give_the_same_campaign(tmp_path, content):
    assert load(tmp_path, content).model_dump() == load(tmp_path, CLEAN).model_dump()


def test_choices_such_as_no_and_on_stay_words(function_campaign):
    path = function_campaign("def evaluate(s): return 1", "mode: {choices: [no, on, 2026-01-01]}")
    assert load_plan(path).campaign.space["mode"].choices == ("no", "on", "2026-01-01")


@pytest.mark.parametrize(
    "content",
    [
        "a: " + "[" * 5000,
        "a: &a [*a]",
        "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
        "# " + "x" * 300_000,
    ],
    ids=["deep", "cyclic", "aliases", "large"],
)
def test_a_file_past_the_limits_is_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"over .*(levels|KB)"):
        load(tmp_path, content)


def test_overrides_are_read_as_yaml_and_blamed_for_their_own_mistakes(tmp_path):
    overrides = parse_overrides(["subject.system.latency=3e-1", "features.light_r.max=0.5"])
    campaign = load(tmp_path, CLEAN, **overrides)
    assert (campaign.subject.system.latency, campaign.space["light_r"].max) == (0.3, 0.5)
    with pytest.raises(InputError, match=r"^override: subject.sytem: .*'system'"):
        load(tmp_path, CLEAN, **{"subject.sytem.latency": 1})


def test_checking_a_campaign_runs_none_of_its_code(function_campaign, tmp_path):
    plan = load_plan(function_campaign(f"open({str(tmp_path / 'ran')!r}, 'w')"))
    assert "module subject" in plan.fingerprint()
    assert not (tmp_path / "ran").exists()


def test_a_name_that_begins_with_a_tilde_need_not_name_a_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "features: {x: {choices: [1]}}\nsubject: {kind: function, call: 'builtins:len'}"
    (tmp_path / "~old.yaml").write_text(text)
    assert load_plan("~old.yaml").campaign.name == "~old"
