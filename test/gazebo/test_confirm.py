"""The shipped network on Gazebo's frames."""

import json


def test_it_passes_the_preflight_and_its_failures_in_the_dark_are_upheld(brisk_campaign, cli):
    on_or_off = {"choices": [0.0, 0.8], "nominal": 0.8}
    campaign = brisk_campaign(60, "cnn", light=on_or_off, max_seconds=8)
    cli("run", campaign, "--out=found", "--workers=1", "--no-report")
    done = cli("confirm", "found", "--simulator=gazebo", "--limit=2", "--workers=1", "--json")
    report = json.loads(done.stdout)
    assert report["warnings"] == []
    assert (report["upheld"], report["overturned"], report["undecided"]) == (2, 0, 0)
    for test in report["tests"]:
        assert test["again"]["margin"] != test["recorded"]["margin"], "another simulator ran it"
    assert "gazebo upholds 2 of 2 failures (100%)" in cli("confirm", "found", "--limit=2").stdout
