import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space
from cobot_test.core.scenario import Scenario
from cobot_test.formats.scenario_list import write_scenarios
from cobot_test.search.listed import ListedSearch

SPACE = Space(
    {
        "speed": Feature(min=0, max=2, nominal=0.25),
        "wait": Feature(min=1, max=5, type="int"),
        "sleeve": Feature(choices=("bare", "hi_vis", 7)),
    }
)


def proposals(**settings):
    strategy = ListedSearch(SPACE, np.random.default_rng(0), **settings)
    scenarios = []
    while batch := strategy.propose():
        scenarios += batch
    assert len(scenarios) == strategy.list_length
    return scenarios


def test_entries_keep_their_order_and_payload_and_the_rest_is_nominal():
    listed = [{"Speed": 1}, {"features": {"sleeve": "Hi-Vis"}, "payload": [1, {"a": None}]}]
    assert proposals(scenarios=listed) == [
        Scenario({"speed": 1.0, "wait": 3, "sleeve": "bare"}),
        Scenario({"speed": 0.25, "wait": 3, "sleeve": "hi_vis"}, [1, {"a": None}]),
    ]


def test_each_round_draws_only_what_was_left_out():
    scenarios = proposals(scenarios=[{"wait": 2}, {"wait": 5}], fill="random", rounds=300)
    assert [s.features["wait"] for s in scenarios] == [2, 5] * 300
    assert len({s.features["speed"] for s in scenarios}) == 600


def test_a_written_list_reads_back(tmp_path):
    drawn = SPACE.sample(np.random.default_rng(1), 5)
    written = [Scenario(s.features, {"road": [i, 0.5]}) for i, s in enumerate(drawn)]
    write_scenarios(tmp_path / "suite.json", written, criterion="events")
    assert proposals(file=tmp_path / "suite.json") == written


def test_a_comma_that_may_group_thousands_is_refused():
    assert proposals(scenarios=[{"speed": "1,500"}])[0].features["speed"] == 1.5
    space = Space({"lux": Feature(min=0, max=2000)})
    with pytest.raises(InputError, match="1,500, which may be thousands"):
        ListedSearch(space, np.random.default_rng(0), scenarios=[{"lux": "1,500"}])


def test_the_apostrophes_that_keep_formulas_out_of_results_are_no_part_of_a_value(tmp_path):
    (tmp_path / "results.csv").write_text('speed,payload\n1,"[""a;\'-b""]"\n')
    assert proposals(file=tmp_path / "results.csv")[0].payload == ["a;-b"]


def test_a_choice_is_no_total_and_no_comment(tmp_path):
    (tmp_path / "list.csv").write_text("mode\n#1\nmin\nmax\n")
    space = Space({"mode": Feature(choices=("min", "max", "#1"))})
    listed = ListedSearch(space, np.random.default_rng(0), file=tmp_path / "list.csv")
    assert [s.features["mode"] for s in listed.propose()] == ["#1", "min", "max"]


def test_a_spreadsheets_csv_may_have_other_columns(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_bytes('\ufeffid;SPEED;wait;sleeve;payload\r\n0;0,5;2;7;"[1]"\r\n\r\n'.encode())
    assert proposals(file=path) == [Scenario({"speed": 0.5, "wait": 2, "sleeve": 7}, [1])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sped\n1", "line 2: the campaign has no feature 'sped'. Did you mean 'speed'"),
        ("speed,wait\n1,2,3", "found 3 values under 2 column names"),
        ("speed\n", "no row follows the column names"),
        ("[]", "the list is empty"),
        ('[{}, {"speed": 3}]', "scenario 1: speed is 3. Use a value in 0 to 2"),
        ('[{"wait": 1.5}]', "Use a whole number"),
        ('[{"payload": NaN}]', "the payload holds nan"),
        ('[{"features": {}, "speed": 1}]', "'speed' is unknown here"),
        ('{"format": 2, "scenarios": []}', "Upgrade"),
        ("[" * 100_000, "nested over 20 levels"),
        ("[{", "not valid JSON"),
        ('[{"wait": 1, "wait": 2}]', "'wait' is given twice"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, content, message):
    (tmp_path / "list").write_text(content)
    with pytest.raises(InputError, match=message):
        proposals(file=tmp_path / "list")


WORDS = st.sampled_from(["speed", "wait", "sleeve", "payload", "features", "scenarios", "format"])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.just(10**400) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)
TABLES = st.lists(WORDS | st.sampled_from([*',;\n\r"\0', "1", "nan", "[1]"])).map("".join)


@given(JSON.map(json.dumps) | st.lists(JSON).map(json.dumps) | TABLES)
def test_any_file_gives_valid_scenarios_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_text(text)
    with suppress(InputError):
        for scenario in proposals(file=path):
            assert all(SPACE[name].holds(scenario.features[name]) for name in SPACE)
            assert Scenario.from_key(scenario.key) == scenario
