"""Gazebo's verdicts beside MuJoCo's, through the commands that a user runs."""

import json

import cobot_test


def test_with_ideal_perception_twenty_margins_agree_with_mujocos(brisk_campaign, cli, tmp_path):
    campaign = brisk_campaign(20, "ideal", max_seconds=8)
    for name in ("mujoco", "gazebo"):
        chosen = f"--set=subject.simulator={name}"
        cli("run", campaign, chosen, f"--out={name}", "--workers=1", "--no-report")
    mujoco, gazebo = (cobot_test.load(tmp_path / name) for name in ("mujoco", "gazebo"))
    gaps = (gazebo.table.margin - mujoco.table.margin).abs()
    assert (mujoco.table.margin < 1).sum() >= 15, "a margin at its cap agrees with anything"
    assert list(gazebo.table.verdict) == list(mujoco.table.verdict)
    assert len(gaps) == 20
    assert 0 < gaps.max() < 0.02
    assert [check["problem"] for check in gazebo.summary["preflight"]] == ["", ""]
    alone = json.loads(cli("replay", "gazebo", 19, "--json").stdout)
    assert alone["margin"] == alone["recorded"]["margin"], "earlier episodes left a trace"
