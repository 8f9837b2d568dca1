import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cobot_test
from cobot_test.analysis.dataset import Dataset
from cobot_test.core.errors import InputError

PLAIN = "speed,wait,verdict\n0.25,3,pass\n1.5,40,fail\n-0.125,7,false_fail\n"


@pytest.fixture
def read(tmp_path):
    def load(content, features=(), outcome=()):
        path = tmp_path / "tool.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Dataset.load(path, features, outcome)

    return load


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.encode("utf-16"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", " , ").replace("-", "−"),
        PLAIN.replace("\n", ",,\n,,,,\n\n"),
        "Prüfung, verdict\n\nsep=,\n" + PLAIN,
        PLAIN.replace("verdict", "VERDICT").replace("false_fail", "False_fail"),
        PLAIN.replace("pass", "Passed").replace("false_fail", "FALSE FAIL"),
        PLAIN.replace("1.5,", "speed,wait,verdict\n# second day\n1.5,"),
        PLAIN + "Total,50,\n",
        PLAIN.replace("0.25,", "-,-,---\n0.25,"),
        "seed,3\nbudget,400,version,1.2\n2024\n" + PLAIN,
        'speed,wait,verdict\n"0,25",3,pass\n"1,5",40,fail\n"-0,125",7,false_fail',
        ",speed,wait,verdict\n0,2.5e-1,3,pass\n1,+1.5,40.0,fail\n2,-.125,7,false_fail\n",
    ],
)
def test_every_way_of_saving_a_table_reads_the_same(read, content):
    dataset = read(content)
    assert dataset.features.to_dict("list") == {"speed": [0.25, 1.5, -0.125], "wait": [3, 40, 7]}
    assert list(dataset.tests["verdict"]) == ["pass", "fail", "false_fail"]
    assert dataset.space["wait"].bounds == (3, 40)


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("x;margin\n1.234,5;1\n2.000;1\n", [1234.5, 2000]),
        ('x,margin\n"1,234.5",1\n"2,000",1\n', [1234.5, 2000]),
        ("x;margin\n1,234;0,5\n2,000;1\n", [1.234, 2]),
        ("x;margin\n1.234;0,5\n2.000;1\n", [1234, 2000]),
        ("x,margin\n1.234,1\n2.000,1\n", [1.234, 2]),
    ],
)
def test_other_values_settle_what_a_mark_means(read, content, values):
    assert list(read(content).features["x"]) == values


@settings(max_examples=25)
@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=5), st.booleans())
def test_numbers_survive_exactly(tmp_path_factory, values, comma):
    path = tmp_path_factory.mktemp("csv") / "tool.csv"
    table = pd.DataFrame({"x": values, "margin": 0.5})
    table.to_csv(path, index=False, sep=";" if comma else ",", decimal="," if comma else ".")
    assert list(Dataset.load(path).features["x"]) == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no row names the columns"),
        (f"Tests\nPrüfung\n{PLAIN}".encode("cp1252"), ":2: this is not UTF-8.*'CSV UTF-8'"),
        ("x,y\n1,2\n", "no row names a 'verdict' or a 'margin'"),
        ("x,verdict\n", ":1: no row follows"),
        ("x,verdict\n1,pass\n\n2,crash\n", ":4: 'verdict' is 'crash'"),
        ("x,verdict\n1,0\n", ":2: 'verdict' is '0'"),
        ("x,verdict\n1,pass\n,fail\n", ":3: 'x' is empty"),
        ("x,verdict\n1,pass\ninf,fail\n", ":3: 'x' is 'inf'"),
        ("x,verdict\n1,pass\nfast,fail\n", ":3: 'x' is 'fast'"),
        ("x,verdict\n1 m,pass\n2 cm,fail\n", ":2: 'x' is '1 m'"),
        ("x,margin\n1,5,-1\n", ":2: found 3 values under 2"),
        ("x;verdict\n1,234;pass\n", ":2: 'x' is '1,234', whose mark"),
        ("x;verdict\n1,5;pass\n2.5;pass\n", ":3: 'x' is '2.5', but rows above"),
        ('x,verdict,note\n1,pass,"oops\n2,fail,\n3,fail,\n', ":2: a quote is opened"),
        ('x,verdict,note\n1,pass,"oops\n2,fail\n3,fail', ":2: a quote is opened"),
        ("x,verdict\n1,fail\nx,y,verdict\n3,1,pass\n", ":2: this row looks like a test"),
        ("1,-0.5\nx,margin\n3,1\n", ":1: this row looks like a test, but .* on line 2"),
        ("x,x,verdict\n1,2,pass\n", "two columns are named 'x'"),
        ("x,verdict,Verdict\n1,pass,fail\n", "both named 'verdict'"),
        ("x,strategy,verdict\n1,ga,pass\n2,,fail\n", ":3: 'strategy' is empty"),
        ("id,verdict\n1,pass\n", "found 0 feature columns"),
        (b"PK\x03\x04\x00\x00", "is no text file"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_at_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_margin_gives_the_verdict_where_there_is_none(read):
    dataset = read("x,Margin (m)\n1,-0.1\n2,0\n3,inf\n4,-inf\n5,\n")
    assert list(dataset.tests["verdict"]) == ["fail", "pass", "pass", "fail", "error"]
    assert "line 6" in dataset.notes[0]


@pytest.mark.parametrize("verdict", ["pass", "error", "invalid"])
def test_another_verdict_below_zero_is_pointed_out(read, verdict):
    assert "line 3" in read(f"x,verdict,margin\n1,pass,1\n2,{verdict},-1\n").notes[0]


def test_a_row_that_lacks_a_value_is_pointed_out(read):
    [note] = read("x,y,margin,seconds\n1,2,0.5,3\n1,-0.5,3\n").notes
    assert "fewer values than there are columns, the first on line 3" in note
    assert not read("x,margin,,\n1,2\n").notes


def test_closing_rows_of_statistics_are_no_tests(read):
    dataset = read("id,x,margin\n1,2,0.5\n2,3,-1\nAverage,2.5,-0.25\nMin,2,-1\nStDev,0.7,1\n")
    assert list(dataset.tests["id"]) == [1, 2]
    assert len(dataset.notes) == 3


def test_numeric_columns_are_features_unless_named_otherwise(read):
    content = (
        "ID,Strategy,Run,x,coat,y,fitness,margin,seconds\n"
        "7,GA,0,1,Red,2,inf,1,3\n9,ga,1,2,red,3,0,-1,4\n"
    )
    dataset = read(content)
    assert list(dataset.space) == ["x", "y"]
    assert "coat" in dataset.notes[0]
    assert dataset.tests[["id", "strategy", "run"]].to_numpy().tolist() == [
        [7, "GA", "0"],
        [9, "GA", "1"],
    ]
    named = read(content, ["COAT", "seconds"])
    assert list(named.space) == ["coat", "seconds"]
    assert named.space["coat"].choices == ("Red",)
    with pytest.raises(InputError, match="Did you mean 'coat'"):
        read(content, ["caot"])


OPENSBT = "Index,speed,light,Fitness_gap,Critical\n0,0.8,0.7,-0.1,1\n1,0.4,0.2,0.5,0\n"


@pytest.mark.parametrize(
    ("content", "rule", "margins"),
    [
        (OPENSBT, "critical", None),
        (OPENSBT, "Fitness_gap", [-0.1, 0.5]),
        (OPENSBT, "Fitness_gap < 0.4", [-0.5, 0.1]),
        (OPENSBT, "Critical>=0.5", [-0.5, 0.5]),
        (OPENSBT, "Critical=true", None),
        ("speed,light,Success\n0.8,0.7,False\n0.4,0.2,True\n", "success", None),
        ("speed,light,end\n0.8,0.7,Crash\n0.4,0.2,parked\n", "end=crash", None),
        ("speed,light,result\n0.8,0.7,FAILED\n0.4,0.2,PASSED\n", "result", None),
    ],
)
def test_a_rule_names_the_outcome_in_another_tool_s_table(read, content, rule, margins):
    dataset = read(content, outcome=[rule])
    assert list(dataset.space) == ["speed", "light"]
    assert list(dataset.tests["verdict"]) == ["fail", "pass"]
    assert list(dataset.tests["margin"].dropna()) == pytest.approx(margins or [])


@pytest.mark.parametrize(
    ("content", "rules", "message"),
    [
        (OPENSBT, [], "--outcome Critical"),
        (OPENSBT, ["critcal"], "has no 'critcal'"),
        (OPENSBT, ["speed<fast"], "must be plain numbers"),
        ("x,stopped\n1,1\n2,0\n", ["stopped"], "either of its values may mean a failure"),
    ],
)
def test_an_outcome_is_never_guessed(read, content, rules, message):
    with pytest.raises(InputError, match=message):
        read(content, outcome=rules)


def test_optuna_s_own_table_gives_its_parameters_and_its_crashes(read):
    optuna = pytest.importorskip("optuna")

    def gap(trial):
        speed = trial.suggest_float("speed", 0, 1)
        trial.suggest_categorical("coat", ["dark", "red"])
        return float("nan") if trial.number == 3 else 0.5 - speed

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(gap, 12)
    dataset = read(study.trials_dataframe().to_csv(), outcome=["value"])
    assert list(dataset.space) == ["params_coat", "params_speed"]
    fast = sum(trial.params["speed"] > 0.5 for trial in study.trials if trial.number != 3)
    assert (dataset.counts()["fail"], dataset.counts()["error"]) == (fast, 1)


def test_a_column_that_counts_the_rows_is_no_feature_unless_it_is_named(read):
    content = "n,x,margin\n" + "".join(f"{n},{n % 3},1\n" for n in range(1, 11))
    assert list(read(content).space) == ["x"]
    assert "counters or outputs and are left out: n" in read(content).notes[0]
    assert list(read(content, ["n", "x"]).space) == ["n", "x"]


def test_of_repeats_that_disagree_the_failure_counts(read):
    dataset = read("x,verdict\n1,pass\n1,fail\n1,fail\n2,pass\n2,pass\n")
    assert list(dataset.unique().tests["id"]) == [1, 3]
    assert list(dataset.failures().tests["id"]) == [1]


def test_our_own_table_reads_as_its_folder_does(function_campaign, tmp_path, read):
    campaign = function_campaign(
        """
        from cobot_test import Outcome
        def evaluate(s):
            return Outcome.from_margin(s["run"] - 2.5, measures={"gap": 0.1 * s["run"]})
        """,
        features="run: {min: 1, max: 4, type: int}\ncoat: {choices: ['=bare', hi_vis]}",
    )
    results = cobot_test.run(campaign, tmp_path / "out", budget=30, workers=1, report=False)
    (tmp_path / "subject.py").unlink()  # reading needs none of the campaign's code
    folder, table = Dataset.load(results.folder), Dataset.load(results.folder / "results.csv")
    assert list(table.space) == ["run", "coat"]
    assert table.features.equals(folder.features)
    assert np.array_equal(table.tests["margin"], folder.tests["margin"])
    assert len(table.failures()) == len(folder.failures()) == results.summary["verdicts"]["fail"]
    for source in (results.folder, results.folder / "results.csv"):
        assert len(Dataset.load(source, ["coat"]).failures()) == 4  # two runs in either coat

    moved = results.table.rename(columns={"run": "x"}).iloc[:, ::-1]
    assert "columns were moved" in read(moved.to_csv(index=False)).notes[0]
    with pytest.raises(InputError, match="Name the features"):
        read(moved.rename(columns={"gap": "fitness"}).to_csv(index=False))
    assert list(read(moved.to_csv(index=False), ["x", "coat"]).space) == ["coat", "x"]
