"""Where a library behaves otherwise than its name suggests."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from cobot_test.analysis.dataset import Dataset
from cobot_test.analysis.explanations import Explainer


def test_jmetalpy_leaves_the_user_s_log_file_open(tmp_path):
    code = (
        "import logging; logging.basicConfig(filename='log', filemode='w'); "
        "import cobot_test.search.evolution; logging.warning('still here')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert "still here" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("share_on", [0.1, 0.9])
def test_lime_sees_a_switch_that_is_mostly_one_way(tmp_path, share_on):
    rng = np.random.default_rng(0)
    on = rng.random(100) < share_on
    table = {"noise": rng.random(100), "switch": on.astype(int), "margin": on - 0.5}
    pd.DataFrame(table).to_csv(tmp_path / "t.csv", index=False)
    dataset = Dataset.load(tmp_path / "t.csv")
    [explanation] = Explainer(dataset, 0).explain(dataset.failures().select(np.arange(1)))
    assert explanation.weights["switch"] > 0.8
