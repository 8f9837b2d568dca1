"""Campaign files and CSVs as people save and mistype them, and what fuzzing them has found."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test import InputError
from cobot_test.analysis.dataset import Dataset
from cobot_test.campaign.plan import load_plan
from cobot_test.formats import files
from cobot_test.formats import table as table_reader
from cobot_test.formats.csv_escaping import from_cell, to_cell

CLEAN = """\
name: Prüfung der Zelle
features:
  größe der Last: {min: 0.5, max: 1.5, nominal: 1.25}
  gap:
    choices: [0.5, 1.5]
    nominal: 1.5
  door: {choices: [no, on]}
subject:
  kind: function
  call: last:evaluate
"""


@pytest.fixture
def campaign(tmp_path):
    folder = tmp_path / "Prüfstand 号 (copy 2)"
    folder.mkdir()
    (folder / "last.py").write_text("def evaluate(s): return 1")

    def load(text):
        (folder / "c.yaml").write_text(text, encoding="utf-8")
        return load_plan(folder / "c.yaml").campaign

    return load


@pytest.fixture
def table(tmp_path):
    def load(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return Dataset.load(tmp_path / "t.csv")

    return load


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(": ", ":\t").replace(", ", ",\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("subject", "\ufeffsubject"),
        CLEAN.replace("\n", "\r"),
        f"```yaml\n{CLEAN}```\n",
        re.sub(r"(min|max|nominal): ([\d.]+)", r'\1: "\2"', CLEAN),
        CLEAN.replace("0.5", "5e-1"),
        f"%YAML 1.2\n---\n{CLEAN}constraints:\n- gap < 9 -\n  1 and min(1,2,3) < max(1,2.5, 3)\n",
    ],
)
def test_a_campaign_means_the_same_however_it_was_saved(campaign, text):
    found = campaign(text)
    assert found.name == "Prüfung der Zelle"
    assert found.space["größe der Last"].bounds == (0.5, 1.5)
    assert found.space["gap"].choices == (0.5, 1.5)
    assert found.space["door"].choices == ("no", "on")
    assert found.nominal.features == {"größe der Last": 1.25, "gap": 1.5, "door": "no"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.5, 1.5]", "[0,5, 1,2]", ":5: found 0,5.*point: 0.5"),
        ("[0.5, 1.5]", "[1,05]", ":5: found 1,05"),
        ("[0.5, 1.5]", "\n    - 0,5\n    - 1,5", ":6: found 0,5.*point"),
        ("min: 0.5, max: 1.5", "min: 0,5, max: 1,5", ":3: found 0,5.*point: 0.5"),
        ("nominal: 1.5", "nominal: 1,5", ":6: found 1,5"),
        ("[no, on]", "[no\n    on]", ":7: 'no on' runs over.*comma"),
        (
            "subject:",
            "constraints:\n- gap < 9\n  - gap < 1\nsubject:",
            ":9: .*line up their dashes",
        ),
        ("subject:", "constraints:\n- max(gap, 0,5) < 9\nsubject:", ":9: .*found 0,5.*point"),
        ("subject:", "search: {settings: {ga: {}, GA: {}}}\nsubject:", ":8: .*given twice"),
        ("name:", "%YAML 1.1\n---\nname:", ":2: .*Remove the %YAML line"),
        ("min: 0.5", "min:0.5", ":3: .*space after the colon"),
        ("[no, on]", "[“no”, “on”]", ":7: .*curly quotes"),
        ("  door", "\tdoor", ":7: .*spaces in place of tabs"),
        ("[no, on]", '["\\ud800"]', ":7: .*no character"),
        ("[no, on]", '["\\UFFFFFFFF"]', "not valid YAML"),
        ("[no, on]", f"[{10**400}]", ":7: .*too large"),
        ("nominal: 1.25", f"nominal: {10**400}", ":3: .*outside the feature"),
        ("last:", "la\0st:", "no text file"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(campaign, old, new, message):
    with pytest.raises(InputError, match=message):
        campaign(CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("text", "values"),
    [("[1,2,3]", (1, 2, 3)), ("[1,2,\n      3,4]", (1, 2, 3, 4)), ("[1,2, 2.5]", (1, 2, 2.5))],
)
def test_a_list_without_spaces_is_no_decimal_comma(campaign, text, values):
    assert campaign(CLEAN.replace("[no, on]", text)).space["door"].choices == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 200}]", "aliases the file is over 1024 KB"),
        (
            CLEAN.replace(
                "  gap:", "".join(f"  x{i}: *x\n" for i in range(199)) + "  gap:"
            ).replace("Last: ", "Last: &x "),
            "found 202 features",
        ),
        (
            "features: {light_r: {min: 0, max: 1}}\nsubject: {kind: cell, camera: {width: 99999}}",
            "camera.width: .*less than or equal to",
        ),
    ],
    ids=["text", "features", "image"],
)
def test_a_campaign_past_a_limit_is_refused(campaign, text, message):
    with pytest.raises(InputError, match=message):
        campaign(text)


def test_a_csv_past_a_limit_is_refused(table, tmp_path, monkeypatch):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 100 MB"):
        Dataset.load(tmp_path / "large.csv")
    with pytest.raises(InputError, match="found 201 feature columns"):
        table(",".join(f"x{i}" for i in range(201)) + ",margin\n" + "1," * 201 + "1\n")
    monkeypatch.setattr(table_reader, "MAX_VALUES", 10)
    with pytest.raises(InputError, match="more than 10 values"):
        table("x,margin\n" + "1,1\n" * 6)


def test_closing_totals_are_left_out_with_a_note_but_a_test_never_is(table):
    totals = table("id,x,margin\n1,2,1\n2,4,-3\nTotal,6,-2\nAverage,3,-1\n")
    assert (len(totals), len(totals.notes)) == (2, 2)
    assert table("light,x,verdict\ndim,1,pass\naverage,2,fail\n").counts()["fail"] == 1
    assert len(table("run,x,margin\nmean,1,1\nmax,1,1\nmean,2,-1\n")) == 3


def test_a_test_that_holds_a_column_s_name_is_no_header(table):
    dataset = table(",x,margin,mechanism\n0,1,-1,late\n1,2,-1,margin\n2,3,1,\n")
    assert list(dataset.tests["verdict"]) == ["fail", "fail", "pass"]


def test_a_decimal_comma_cannot_push_a_row_into_an_empty_column(table):
    with pytest.raises(InputError, match=":3: found 4 values under 3"):
        table("x,margin,reason\n1,2,\n1,5,-1,\n")


def test_a_margin_that_was_rounded_to_minus_zero_is_pointed_out(table):
    assert "line 3" in table("x,margin\n1,0.00\n2,-0.00\n").notes[0]


def test_labels_that_look_the_same_are_the_same(table):
    dataset = table(
        "```\nstrategy,run,x,margin\n"
        "é ga,1,1,1\ne\u0301 ga,1.0,2,1\né\u00a0\uff47\uff41,1,3,1\n```\n"
    )
    assert set(zip(dataset.tests["strategy"], dataset.tests["run"], strict=True)) == {("é ga", "1")}


@given(st.text("=+-@\uff1d;,\t\r\n\"' a1", max_size=8))
def test_no_cell_can_act_as_a_formula_whatever_the_separator(text):
    written = io.StringIO(newline="")
    csv.writer(written).writerow([0, to_cell(text), "end"])
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(written.getvalue(), newline=""), delimiter=separator)
        assert not [c for row in rows for c in row if c.lstrip(" ").startswith(tuple("=+-@\uff1d"))]
    assert from_cell(to_cell(text)) == text
