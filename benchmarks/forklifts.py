"""What each criterion's suites catch, how small they are, and what NSGA-II adds.

    python benchmarks/forklifts.py [--seeds 20] [--missions 1:5,4:1,5:2] [faults] [sizes] [front]

Exits with 1 if an event-pair suite catches fewer than five of the faulty controllers.
"""

import argparse
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from cobot_test.core.scenario import Scenario
from cobot_test.petri import explore, forklift_net
from cobot_test.petri.criteria import CRITERIA
from cobot_test.petri.generation import request, suite_for
from cobot_test.petri.measure import measure
from cobot_test.petri.target_graph import TargetGraph
from cobot_test.subjects.forklifts.monitor import NetRules
from cobot_test.subjects.forklifts.spec import ForkliftsSpec
from cobot_test.subjects.forklifts.subject import Forklifts

sys.path.insert(0, str(Path(__file__).parents[1] / "test" / "subjects" / "forklifts"))
from faulty_forklifts import FAULTY

LISTABLE = [name for name, criterion in CRITERIA.items() if criterion.level != "sequence"]


def random_run(graph, rng):
    """Each step is drawn evenly from the events that can occur, until the net halts."""
    run, state = [], 0
    while events := list(graph.edges[state]):
        run.append(events[rng.integers(len(events))])
        state = graph.edges[state][run[-1]]
    return tuple(run)


def suite(graph, seed, **settings):
    return suite_for(graph, request(**settings), np.random.default_rng(seed))


def faults(spec, graph, seeds):
    rules = NetRules(graph.net, len(spec.missions))
    subjects = [
        Forklifts(spec, rules, controller, spec.patience, spec.max_waits) for controller in FAULTY
    ]
    scenario = cache(lambda run: Scenario({}, graph.steps(run)))
    fails = cache(lambda subject, run: subject.run(scenario(run), 0).verdict == "fail")

    def caught(runs):
        return [any(fails(subject, run) for run in runs) for subject in subjects]

    print("| Criterion | Tests | Steps | Caught | At worst | Random: steps | Caught | At worst |")
    columns = {}
    for name in LISTABLE:
        made = [suite(graph, seed, criterion=name).runs for seed in range(seeds)]
        rng = np.random.default_rng(list(name.encode()))
        drawn = [[random_run(graph, rng) for _ in runs] for runs in made]
        columns[name] = [np.array(list(map(caught, suites))) for suites in (made, drawn)]
        cells = []
        for suites, table in zip((made, drawn), columns[name], strict=True):
            steps = np.mean([sum(map(len, runs)) for runs in suites])
            cells += [
                f"{steps:.0f}",
                f"{table.sum(axis=1).mean():.1f}",
                f"{table.sum(axis=1).min()}",
            ]
        print(f"| {name} | {np.mean([len(runs) for runs in made]):.1f} | {' | '.join(cells)} |")
    print(f"\nOf {seeds} suites, generated / random:\n| Fault | {' | '.join(columns)} |")
    for index, controller in enumerate(FAULTY):
        cells = [f"{a[:, index].sum()} / {b[:, index].sum()}" for a, b in columns.values()]
        print(f"| {controller.__name__} | {' | '.join(cells)} |")
    return columns["event_pairs"][0].sum(axis=1).min() >= 5


def fewest_tests(course):
    """The least integer flow from the start that passes every target. It splits into tests."""
    arcs = np.arange(len(course.heads))
    tails = np.array([node for node, out in enumerate(course.arcs_from) for _ in out])

    def incidence(rows, count):
        return coo_array((np.ones(len(arcs)), (rows, arcs)), shape=(count, len(arcs))).tocsr()

    nodes = len(course.arcs_from)
    balance = (incidence(course.heads, nodes) - incidence(tails, nodes))[1:]
    passes = incidence(course.targets, course.size + 1)[:-1]
    limits = [LinearConstraint(balance, 0), LinearConstraint(passes, 1)]
    return round(milp(tails == 0, constraints=limits, integrality=np.ones(len(arcs))).fun)


def sizes(spec, graph, seeds):
    print("| Criterion | Least possible | Generated | CPU seconds |")
    for name in LISTABLE:
        start = time.process_time()
        found = [len(suite(graph, seed, criterion=name).runs) for seed in range(seeds)]
        seconds = (time.process_time() - start) / seeds
        least = fewest_tests(TargetGraph(graph, CRITERIA[name]))
        print(f"| {name} | {least} | {min(found)} to {max(found)} | {seconds:.2f} |")
    return True


def front(spec, graph, seeds):
    counts = (2, 5, 10, 20, 50, 100)
    print(f"| Event pairs covered by | {' | '.join(map(str, counts))} |")
    rows = {"random": [], "greedy": [], "nsga2": []}
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        runs = [random_run(graph, rng) for _ in range(max(counts))]
        pairs = CRITERIA["event_pairs"]
        rows["random"].append([measure(graph, runs[:n], pairs).covered for n in counts])
        for generator in ("greedy", "nsga2"):
            found = suite(graph, seed, generator=generator).front
            rows[generator].append([max(c for size, c in found if size <= n) for n in counts])
    for name, table in rows.items():
        print(f"| {name} | {' | '.join(f'{mean:.1f}' for mean in np.mean(table, axis=0))} |")
    return True


def main():
    parts = {part.__name__: part for part in (faults, sizes, front)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--missions", default="1:5,4:1,5:2")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    spec = ForkliftsSpec(kind="forklifts", missions=asked.missions)
    graph = explore(forklift_net(spec.missions, spec.segments))
    met = [parts[name](spec, graph, asked.seeds) for name in asked.parts or parts]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
