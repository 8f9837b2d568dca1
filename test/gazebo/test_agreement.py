"""Gazebo's verdicts beside MuJoCo's, through the commands that a user runs."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np

import cobot_test
from cobot_test.campaign.plan import load_plan


def test_with_ideal_perception_ten_margins_agree_with_mujocos(brisk_campaign, cli, tmp_path):
    campaign = brisk_campaign(10, "ideal", max_seconds=8)
    for name in ("mujoco", "gazebo"):
        chosen = f"--set=subject.simulator={name}"
        cli("run", campaign, chosen, f"--out={name}", "--workers=1", "--no-report")
    mujoco, gazebo = (cobot_test.load(tmp_path / name) for name in ("mujoco", "gazebo"))
    gaps = (gazebo.table.margin - mujoco.table.margin).abs()
    assert (mujoco.table.margin < 1).sum() >= 7, "a margin at its cap agrees with anything"
    assert list(gazebo.table.verdict) == list(mujoco.table.verdict)
    assert len(gaps) == 10
    assert 0 < gaps.max() < 0.02
    assert [check["problem"] for check in gazebo.summary["preflight"]] == [""] * 4
    alone = json.loads(cli("replay", "gazebo", 9, "--json").stdout)
    assert alone["margin"] == alone["recorded"]["margin"], "earlier episodes left a trace"


def test_margins_agree_in_a_cell_with_a_programme_a_door_and_two_people():
    campaign, margins = Path(__file__).with_name("tending.yaml"), []
    for name in ("mujoco", "gazebo"):
        plan = load_plan(str(campaign), {"subject.simulator": name})
        scenarios = plan.campaign.space.sample(np.random.default_rng(0), 3)
        with closing(plan.campaign.subject.build(plan.user_files)) as subject:
            margins.append(np.array([subject.run(scenario, 0).margin for scenario in scenarios]))
    assert (margins[0] < 1.5).all(), "a margin at its cap of 2 m agrees with anything"
    assert 0 < abs(margins[1] - margins[0]).max() < 0.02
