import pytest

import cobot_test

SUBJECT = "def evaluate(scenario, payload):\n    return scenario['x'] - (payload or 0)"


def test_a_campaign_runs_its_list_and_notices_a_change(function_campaign, tmp_path):
    path = function_campaign(SUBJECT)
    (tmp_path / "suite.json").write_text('[{"x": 0.5}, {"x": 0.5, "payload": 2}, {"x": 1}]')

    def run(budget):
        overrides = {"search.settings.list.file": "suite.json"}
        options = {"strategy": "list", "budget": budget, "workers": 1, "report": False}
        return cobot_test.run(path, tmp_path / "out", overrides=overrides, **options)

    [warning] = run(2).summary["warnings"]
    assert "leaves out 1 of the 3 listed tests" in warning
    results = run(400)
    assert list(results.table.margin) == [0.5, -1.5, 1]
    assert results.summary["warnings"] == []
    (tmp_path / "suite.json").write_text('[{"x": 0.5}]')
    with pytest.raises(cobot_test.InputError, match="a change to: the strategy's file"):
        run(400)


def test_a_bad_entry_is_named_with_its_line(function_campaign, tmp_path):
    path = function_campaign(SUBJECT)
    search = "search:\n  strategy: list\n  settings:\n    list:\n      scenarios:\n"
    path.write_text(path.read_text() + search + "        - {x: 1}\n        - {x: 2}\n")
    with pytest.raises(cobot_test.InputError, match=r"yaml:13: search.settings.list.scenarios.1"):
        cobot_test.run(path, tmp_path / "out", workers=1)


def test_a_list_reads_a_table_as_compare_does_and_notes_what_it_leaves_out(
    function_campaign, tmp_path
):
    path = function_campaign(SUBJECT)
    (tmp_path / "list.csv").write_text("Trials;;\n;;\nX;who;\n0,25;me;\n;you;7\nMean;;\n")
    listed = {"search.strategy": "list", "search.settings.list.file": "list.csv"}
    results = cobot_test.run(path, tmp_path / "out", overrides=listed, workers=1, report=False)
    assert list(results.table.x) == [0.25, 0.5]
    warnings = " ".join(results.summary["warnings"])
    for part in (
        "line 6 sums up",
        "titles",
        "column 3 has values",
        "left out: who",
        "'x' is empty",
    ):
        assert part in warnings
