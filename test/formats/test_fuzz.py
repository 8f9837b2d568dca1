"""Whatever a campaign file or a CSV holds, it is read or refused with a message.

``FUZZ_CASES=20000 pytest test/formats/test_fuzz.py`` searches for longer.
"""

import json
import os
import random
import re

import numpy as np
import pytest

from cobot_test import InputError
from cobot_test.analysis.dataset import Dataset
from cobot_test.campaign.plan import load_plan, make_plan, shipped_campaigns

CASES = int(os.environ.get("FUZZ_CASES", 100))

CAMPAIGN = """\
version: 1
name: fuzz
features:
  light_r: &unit {min: 0, max: 1, nominal: 0.5}
  light_g: {<<: *unit, mean: 0.5, std: 1e-1}
  human_wait:
    choices: [1, 2.5]
    weights: [1, 3]
constraints: ["light_r < light_g + 1"]
subject: {kind: cell, system: {perception: colour}}
search: {strategy: random, budget: 4}
"""
TABLE = """\
id,strategy,run,speed,mass,verdict,margin,mechanism
1,ga,0,0.25,"1,200.5",pass,0.5,
2,ga,0,1.5,980,fail,-1e-1,"late, dark"
3,sa,1,-0.125,15000,,,
"""
OWN_TABLE = """\
id,x,coat,verdict,margin,gap,mechanism,vacuous,wall_clock,duplicate_of,reason
0,0.5,'=bare,fail,-1.0,2,,False,False,,
1,0.5,'=bare,fail,-1.0,2,,False,False,0,
2,0.75,3,error,,,,False,False,,system: broke
"""
PIECES = [
    *"\n\r\t ,;|:.-+#&*!?%@`'\"\\[]{}<>=~_\0\x1a\x85\xa0\u2028\ufeff²٣é",
    *("", "\n  ", "- ", ": ", "? ", "---\n", "...\n", "<<: ", "*unit", "&unit ", "|\n", ">9\n"),
    *("!!int ", "!!float ", "!!bool ", "!!null ", "!!set ", "!!binary ", "! ", "%YAML 1.1\n---\n"),
    *("0x", "0o9", "1e999", "1e-999", ".inf", ".nan", "inf", "nan", "null", "true", "9" * 400),
    *('"\\x00"', '"\\udfff"', "1,5", "1.234", "1 234", "total", "margin", "verdict", "id", "fail"),
]
VALUES = [
    *(None, True, 0, -1, 0.5, 1e-320, 1e308, -1e308, 10**400, float("nan"), float("inf")),
    *("", " ", "x", "1", ".", "/", "~nobody-at-all/a.b", "a:b", "os:", "x" * 5000 + ".a"),
    *([], [[]], [None], [0, 0], [0, 0, 0], ["a"], [{}], {}, {"a": 1}, {"a": {}}, {"kind": []}),
]


def mutated(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        words = re.findall(r"[\w.]+|\W", text)
        at = rng.randrange(len(words))
        words[at : at + rng.choice([0, 1, 1, 3])] = [rng.choice([*PIECES, *words[::4]])]
        text = "".join(words)
    return text


def use(plan):
    json.dumps([plan.resolved(), plan.fingerprint()], allow_nan=False, ensure_ascii=False).encode()
    space = plan.campaign.space
    for scenario in [plan.campaign.nominal, *space.sample(np.random.default_rng(0), 1)]:
        assert all(space[name].holds(value) for name, value in scenario.features.items())


def survive(cases, read):
    """Some of the cases must be read and some refused, or the fuzzing reaches nothing."""
    refused, crashes = [], {}
    for case in cases:
        try:
            read(case)
            refused.append(False)
        except InputError:
            refused.append(True)
        except Exception as error:  # noqa: BLE001 - reported together below
            crashes.setdefault(repr(error)[:60], repr(case)[:600])
    assert not crashes, "\n".join(f"{error}\n    {case}" for error, case in crashes.items())
    assert set(refused) == {True, False}


def test_the_text_of_a_campaign(tmp_path):
    def read(text):
        (tmp_path / "c.yaml").write_bytes(text.encode())
        use(load_plan(tmp_path / "c.yaml"))

    rng = random.Random(0)
    survive((mutated(CAMPAIGN, rng) for _ in range(CASES)), read)


@pytest.mark.parametrize("name", shipped_campaigns())
def test_every_setting_of_a_shipped_campaign(name):
    def keys(section, above=""):
        for key, value in section.items():
            yield above + key
            if isinstance(value, dict):
                yield from keys(value, f"{above}{key}.")

    plan = load_plan(name, {"search.strategy": "random"})
    campaign = plan.resolved()
    cases = [{key: value} for key in keys(campaign) for value in VALUES]
    chosen = random.Random(0).sample(cases, min(CASES, len(cases)))
    survive(
        [{}, *chosen], lambda case: use(make_plan(campaign, plan.user_files, plan.source, case))
    )


@pytest.mark.parametrize(
    "text", [TABLE, TABLE.replace("1,2", "12").replace(",", ";").replace(".", ","), OWN_TABLE]
)
def test_the_text_of_a_csv(tmp_path, text):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        dataset = Dataset.load(tmp_path / "t.csv")
        assert sum(dataset.counts().values()) == len(dataset.features) >= len(dataset.unique()) > 0
        assert all(np.isfinite(dataset.scaled(name)).all() for name in dataset.space)

    rng = random.Random(0)
    survive((mutated(text, rng) for _ in range(CASES // 2)), read)
