"""A worker process: builds one subject, then runs the jobs that the pool sends."""

import sys
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from typing import TypeVar

import cloudpickle

from cobot_test.campaign.executor import execute
from cobot_test.core.errors import CannotRunError, CobotTestError, describe
from cobot_test.core.origin import Origin
from cobot_test.subjects.subject import Subject, SubjectSpec

Built = TypeVar("Built")


def build_subject(spec: SubjectSpec, origin: Origin) -> Subject:
    return started(lambda: spec.build(origin))


def started(build: Callable[[], Built]) -> Built:
    try:
        return build()
    except CobotTestError:
        raise
    except (Exception, SystemExit) as error:
        raise CannotRunError(
            f"the subject could not be started: {describe(error)}. Mend that and run again."
        ) from error


def serve(connection: Connection) -> None:
    """Answers with None once it is ready, then with a ``Done`` per job, or with an error."""
    sys.path[:] = connection.recv()
    try:
        try:
            spec, origin = cloudpickle.loads(connection.recv_bytes())
        except Exception as error:
            raise CannotRunError(
                f"the subject could not be loaded in a worker: {describe(error)}. "
                "Put it in a module, and name it as module:name."
            ) from error
        with closing(build_subject(spec, origin)) as subject:
            connection.send(None)
            while (job := connection.recv()) is not None:
                connection.send(execute(subject, job))
    except CobotTestError as error:
        connection.send(error)


if __name__ == "__main__":
    try:
        serve(Connection(int(sys.argv.pop())))
    except (EOFError, ConnectionError):
        sys.exit(1)  # the pool is gone
