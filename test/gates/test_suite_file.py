from cobot_test.gates.suite_file import load_suite


def test_a_case_may_quote_a_number_and_capitalise_a_name_or_a_choice(function_campaign, tmp_path):
    features = "speed: {min: 0, max: 1}\ncoat: {choices: [hi_vis, dark]}"
    campaign = function_campaign("def evaluate(s): return 1", features=features)
    (tmp_path / "a.suite.yaml").write_text(
        f"suite: 1\ncampaign: {campaign.name}\ncases:\n"
        "  - {name: a, features: {Speed: '1.25', coat: DARK}}\n"
    )
    [case] = load_suite(tmp_path / "a.suite.yaml").cases
    assert case.scenario.features == {"speed": 1.25, "coat": "dark"}
