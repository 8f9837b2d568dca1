"""The ``competition`` strategy: a generator that was written for the competition's executor."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from cobot_test.core.errors import InputError, under
from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Positive
from cobot_test.processes.children import Child, describe_exit, start_module
from cobot_test.search.context import Context
from cobot_test.subjects.road.competition.records import result_of
from cobot_test.subjects.road.settings import RoadSettings

EXECUTOR = "cobot_test.subjects.road.competition.executor"
MAX_WAIT = 1e6  # seconds; more would overflow the system call


class CompetitionSearch:
    """Runs ``Class(executor=..., map_size=..., **options).start()``, a road at a time.

    Args:
        call: the generator, as ``module:Class``.
        time_budget: the simulated seconds after which the executor says that it is over.
        timeout: the real seconds that the generator may take for one road.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        call: str,
        options: dict[str, Any] | None = None,
        time_budget: Positive = 10_800.0,
        timeout: Positive = 600.0,
    ) -> None:
        self._call, self._options = call, options or {}
        self._time_budget, self._timeout = time_budget, timeout
        self._seed = int(rng.integers(2**31))
        self._child: Child | None = None

    def attach(self, context: Context) -> None:
        if not isinstance(context.subject, RoadSettings):
            raise InputError("the strategy 'competition' makes roads. Use it with 'kind: road'.")
        with under("call"):
            context.user_files.locate(self._call)
        self._nominal, self._folders = context.nominal, context.user_files.folders
        self._described = context.described
        size = context.subject.map_size
        self._map_size = int(size) if size.is_integer() else size  # generators pass it to randint

    def _start(self) -> Child:
        paths = os.pathsep.join(filter(None, sys.path))
        environment = {**os.environ, "PYTHONPATH": paths, "PYTHONHASHSEED": "0"}
        child, self._connection = start_module(EXECUTOR, environment)
        folders = [str(folder) for folder in self._folders]
        self._send(
            (folders, self._call, self._options, self._map_size, self._time_budget, self._seed)
        )
        return child

    def propose(self) -> list[Scenario]:
        self._child = self._child or self._start()
        if not self._connection.poll(min(self._timeout, MAX_WAIT)):
            raise InputError(
                f"the generator '{self._call}' gave no road in {self._timeout:g} s. "
                "Raise search.settings.competition.timeout if it needs longer."
            )
        try:
            answer = self._connection.recv()
        except (EOFError, ConnectionError):
            answer = f"its process {describe_exit(self._child.stop(grace=1.0))}"
        if isinstance(answer, str):
            raise InputError(
                f"the generator '{self._call}' broke: {answer}. Mend it; what was recorded is kept."
            )
        if answer is None:
            return []
        return [self._described(Scenario(self._nominal.features, {"road_points": answer}))]

    def observe(self, trials: Sequence[Trial]) -> None:
        self._send(result_of(trials[0].outcome))

    def close(self) -> None:
        if self._child is not None:
            self._child.stop()
            self._connection.close()

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # the next proposal says how the process ended
            self._connection.send(message)
