"""The contract that every kind of subject keeps. A new kind needs a campaign in `CAMPAIGNS`."""

import pickle
from contextlib import closing
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Union, get_args, get_origin

import numpy as np
import pytest
from pydantic import BaseModel

from cobot_test.campaign.plan import load_plan
from cobot_test.core.outcome import Outcome
from cobot_test.subjects import abilities
from cobot_test.subjects.subject import SUBJECTS, Recorder

CAMPAIGNS = {
    "function": Path(__file__).parents[2] / "examples/function/campaign.yaml",
    "cell": "pick_and_place",
    "road": "lane_keeping",
    "forklifts": "forklifts",
}


@pytest.fixture(scope="module", params=SUBJECTS.built_in)
def plan(request):
    plan = load_plan(CAMPAIGNS[request.param])
    assert plan.campaign.subject.kind == request.param
    return plan


@pytest.fixture(scope="module")
def subject(plan):
    with closing(plan.campaign.subject.build(plan.user_files)) as built:
        yield built


@pytest.fixture(scope="module")
def runs(plan, subject):
    """A few scenarios that can exist, each with its seed and outcome."""
    drawn = plan.campaign.space.sample(np.random.default_rng(0), 30)
    possible = [scenario for scenario in drawn if subject.check(scenario) is None][:3]
    assert len(possible) == 3
    return [(scenario, seed, subject.run(scenario, seed)) for seed, scenario in enumerate(possible)]


def test_outcomes_have_a_verdict_and_survive_the_store(runs):
    for _, _, outcome in runs:
        assert outcome.verdict.judged, outcome.reason
        assert Outcome.from_json(outcome.to_json()) == outcome


def test_another_worker_gives_the_same_outcomes_in_another_order(plan, runs):
    sent = pickle.loads(pickle.dumps(plan.campaign.subject))
    with closing(sent.build(plan.user_files)) as other:
        for scenario, seed, outcome in reversed(runs):
            assert other.run(scenario, seed) == outcome


def test_a_recording_is_of_the_same_run(subject, runs):
    if not isinstance(subject, Recorder):
        pytest.skip("it shows no runs")
    scenario, seed, outcome = runs[0]
    again, recording = subject.record(scenario, seed)
    assert again == outcome
    timeline = recording.timeline()
    assert list(timeline.times) == sorted(timeline.times)
    lengths = {len(values) for panel in timeline.panels for values in panel.signals.values()}
    assert lengths == {len(timeline.times)}
    image, seconds = next(recording.frames())
    assert seconds > 0
    assert np.ptp(np.asarray(image)) > 0


def test_what_the_spec_promises_is_among_the_measures(plan, runs):
    spec = plan.campaign.subject
    promised = {*(spec.objectives() if isinstance(spec, abilities.HasObjectives) else ())}
    promised |= {*(spec.failure_features() if isinstance(spec, abilities.MapsFailures) else ())}
    for scenario, _, outcome in runs:
        derived = spec.derived(scenario) if isinstance(spec, abilities.Explains) else {}
        assert promised <= {*outcome.measures, *derived}


def test_a_spec_has_each_ability_wholly_or_not_at_all(plan):
    for ability in (abilities.HasPreflight, abilities.Explains, abilities.Timed):
        methods = [name for name in vars(ability) if not name.startswith("_")]
        assert len({hasattr(plan.campaign.subject, name) for name in methods}) == 1


def test_the_spec_rules_out_nothing_that_the_subject_would_run(plan, subject):
    for scenario in plan.campaign.space.sample(np.random.default_rng(1), 20):
        assert plan.campaign.subject.rule_out(scenario) in (None, subject.check(scenario))


def keys_of(kind, key=()):
    """Every key that the settings can have, with ``any`` for a name that the user chooses."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, about in kind.model_fields.items():
            yield from keys_of(about.annotation, (*key, name))
    elif get_origin(kind) is dict:
        yield from keys_of(get_args(kind)[1], (*key, "any"))
    elif get_origin(kind) in (Annotated, Union, UnionType):
        for option in get_args(kind)[: 1 if get_origin(kind) is Annotated else None]:
            yield from () if option is NoneType else keys_of(option, key)
    else:
        yield key


def test_every_setting_and_file_is_declared_as_system_conditions_or_judge(plan):
    spec = plan.campaign.subject
    roles = spec.roles(plan.user_files)
    assert [key for key in keys_of(type(spec)) if not roles.of_setting(key)] == []
    assert [name for name in spec.fingerprint(plan.user_files) if not roles.of_file(name)] == []


def test_a_review_takes_errors_and_no_outcomes_at_all(plan, runs):
    review = partial(abilities.review_of, plan.campaign.subject)
    judged = [outcome for _, _, outcome in runs]
    unjudged = [Outcome.error("system", "it broke"), Outcome("invalid", reason="no such thing")]
    assert review(judged + unjudged).counts == review(judged).counts
    assert not any((review([]).counts or {}).values())
