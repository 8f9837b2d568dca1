"""A signal ends a command in the same way, whatever the code that it meets does with it."""

import textwrap

import pytest

SUBJECT = """
    import ctypes, signal, time
    from pathlib import Path
    from cobot_test.processes.interrupts import postponed

    def evaluate(scenario):
        return scenario["x"]

    def interrupt():
        signal.raise_signal(signal.{number})

    class Finalized:
        def __del__(self):
            interrupt()

    def replaced():  # as by a compiled module's import
        try:
            interrupt()
        except KeyboardInterrupt:
            pass
        raise ImportError("initialization failed")

    def caught():  # as by scikit-learn's training
        try:
            interrupt()
        except KeyboardInterrupt:
            pass

    def held():
        with postponed():
            interrupt()
            Path("finished").touch()
        Path("went on").touch()

    WAYS = dict(
        held=held,
        plain=interrupt,
        replaced=replaced,
        caught=caught,
        finalizer=Finalized,
        callback=ctypes.CFUNCTYPE(None)(interrupt),
    )

    class Strategy:
        def __init__(self, space, rng):
            self.batch = space.sample(rng, 5)

        def propose(self):
            return self.batch

        def observe(self, trials):
            WAYS["{way}"]()
            time.sleep(60)
            Path("went on").touch()

        def close(self):
            time.sleep(0.7)
            {closing}
            Path("closed").touch()
"""


@pytest.fixture
def interrupted(function_campaign, cli, tmp_path):
    def run(way, number="SIGINT", closing="pass"):
        code = textwrap.dedent(SUBJECT).format(way=way, number=number, closing=closing)
        flags = ["--out=out", "--strategy=subject:Strategy", "--budget=10", "--workers=1"]
        done = cli("run", function_campaign(code), *flags, "--no-report", status=130)
        assert done.stderr.splitlines()[-1].startswith("Interrupted. What was recorded is kept")
        assert len((tmp_path / "out" / "results.csv").read_text().splitlines()) == 1 + 5
        assert not (tmp_path / "went on").exists()

    return run


@pytest.mark.parametrize(
    ("way", "number"),
    [
        ("replaced", "SIGINT"),
        ("caught", "SIGTERM"),
        ("finalizer", "SIGINT"),
        ("callback", "SIGTERM"),
    ],
)
def test_a_signal_that_is_replaced_or_dropped_still_ends_the_run(
    interrupted, tmp_path, way, number
):
    interrupted(way, number)
    assert (tmp_path / "closed").exists()


def test_a_postponed_signal_acts_as_soon_as_the_call_has_finished(interrupted, tmp_path):
    interrupted("held")
    assert (tmp_path / "finished").exists()


def test_cleaning_up_finishes_though_a_library_takes_the_handlers_away(interrupted, tmp_path):
    """Ray's shutdown gives SIGTERM its default action back."""
    reset = "[signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGTERM)]"
    interrupted("plain", closing=f"{reset}; time.sleep(0.7)")
    assert (tmp_path / "closed").exists()


def test_a_second_ctrl_c_cuts_the_cleaning_up_short(interrupted, tmp_path):
    interrupted("plain", closing="interrupt()")
    assert not (tmp_path / "closed").exists()
