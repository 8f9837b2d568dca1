"""Processor time that Numba takes to compile what one episode needs, from an empty cache.

    python benchmarks/compiling.py [CAMPAIGN]

A function's time includes the functions that it is the first to call.
"""

import argparse
import os
import tempfile
import time


def measure(campaign: str) -> None:
    from numba.core import event  # only now, since Numba reads NUMBA_CACHE_DIR when imported

    from cobot_test.campaign.plan import load_plan

    starts: list[float] = []
    spent: list[tuple[float, str]] = []

    class Stopwatch(event.Listener):
        def on_start(self, compiling: event.Event) -> None:
            starts.append(time.process_time())

        def on_end(self, compiling: event.Event) -> None:
            seconds, function = time.process_time() - starts.pop(), compiling.data["dispatcher"]
            if not starts:
                spent.append((seconds, f"{function.__module__}.{function.__name__}"))

    event.register("numba:compile", Stopwatch())
    plan = load_plan(campaign)
    subject = plan.campaign.subject.build(plan.user_files)
    subject.run(plan.campaign.nominal, 0)
    subject.close()
    for seconds, name in sorted(spent, reverse=True):
        print(f"{seconds:5.1f} s  {name}")
    print(f"{sum(seconds for seconds, _ in spent):5.1f} s  of compiling")
    print(f"{time.process_time():5.1f} s  in all, with imports and the episode")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("campaign", nargs="?", default="machine_tending")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        measure(parser.parse_args().campaign)
