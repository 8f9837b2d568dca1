import pytest

from cobot_test.execution.executor import execute, ruled_out
from cobot_test.workflows import gates as gates_api
from cobot_test.workflows import run as api


class InProcess:
    """An executor without workers, whose start would cost more than these subjects do."""

    def __init__(self, name, plan, *unused):
        self.limits = plan.campaign.limits
        self.subject = plan.campaign.subject.build(plan.user_files)

    def run(self, jobs):
        for job in jobs:
            yield ruled_out(job, self.limits) or execute(self.subject, job)

    def close(self):
        self.subject.close()


@pytest.fixture
def in_process(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module in (api, gates_api):
        monkeypatch.setattr(module, "open_executor", InProcess)
    return InProcess


@pytest.fixture
def campaign():
    """A campaign on a function of a speed and a wait."""

    def make(call, budget=40, **sections):
        return {
            "features": {
                "speed": {"min": 0, "max": 1},
                "wait": {"min": 0, "max": 20, "type": "int", "unit": "s"},
            },
            "subject": {"kind": "function", "call": call},
            "search": {"strategy": "random", "budget": budget},
            **sections,
        }

    return make
