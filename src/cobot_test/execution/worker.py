"""A worker process: builds one subject, then runs the jobs that the pool sends."""

import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import TypeVar

import cloudpickle

from cobot_test.core.errors import CannotRunError, CobotTestError, describe
from cobot_test.execution.executor import execute, refuse_text_flags
from cobot_test.execution.threads import ThreadWatch
from cobot_test.subjects.subject import Subject, SubjectSpec
from cobot_test.usercode.fresh_source import import_from_source
from cobot_test.usercode.imported import ImportWatch
from cobot_test.usercode.user_files import UserFiles

Built = TypeVar("Built")


def build_subject(spec: SubjectSpec, user_files: UserFiles) -> Subject:
    return started(lambda: spec.build(user_files))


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
    import_from_source()
    watch, threads = ImportWatch(), ThreadWatch()
    try:
        try:
            spec, user_files = cloudpickle.loads(connection.recv_bytes())
        except Exception as error:
            raise CannotRunError(
                f"the subject could not be loaded in a worker: {describe(error)}. "
                "Put it in a module, and name it as module:name."
            ) from error
        with closing(build_subject(spec, user_files)) as subject:
            connection.send(None)
            while (job := connection.recv()) is not None:
                done = execute(subject, job)
                refuse_text_flags(done.outcome, spec)
                outcome = threads.mark(done.outcome)
                connection.send(replace(done, outcome=outcome, imported=watch.take(user_files)))
    except CobotTestError as error:
        connection.send(error)
