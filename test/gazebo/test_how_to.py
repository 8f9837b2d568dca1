from doc_pages import commands, cut_short

import cobot_test


def test_the_commands_of_the_page_on_simulators_run(cli, tmp_path):
    for words in commands("docs/simulators.md"):
        cli(*cut_short(words, budget=1))
    assert cobot_test.load(tmp_path / "results/gazebo").table.margin.notna().all()
