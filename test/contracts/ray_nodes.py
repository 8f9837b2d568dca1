"""Ray nodes for tests, which listen on loopback only and call nobody.

Tests join several, kill one, and connect from a process that has already imported Ray. That takes
Ray's internals.
"""

import json
import os
import secrets
import select
import signal
import socket
import sys
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

from cobot_test.core.errors import CannotRunError
from cobot_test.execution.ray_driver import LOOPBACK_ONLY, OBJECT_STORE_BYTES
from cobot_test.execution.ray_worker import ScratchFolder
from cobot_test.processes.children import Child
from cobot_test.usercode.fresh_source import PACKAGE

START_SECONDS = 120.0
START_TRIES = 2  # another program may take a port between our choosing it and Ray's binding it
# No autoscaler, no metrics, and no idle workers:
# an actor with an environment of its own cannot use them.
HEAD: dict[str, Any] = {
    "no_monitor": True,
    "_system_config": {
        "enable_worker_prestart": False,
        "prestart_worker_first_driver": False,
        "enable_metrics_collection": False,
        "worker_niceness": 0,  # as in the local pool, so that timeouts mean the same
        "agent_register_timeout_ms": int(START_SECONDS * 1000),
    },
}


@contextmanager
def connected(cpus):
    """Connects this process to a new cluster of one node."""
    import ray
    from ray._private import ray_constants
    from ray._private.authentication_test_utils import reset_auth_token_state

    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with ExitStack() as stack:
        stack.callback(reset_auth_token_state)
        stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        stack.enter_context(patch.dict(os.environ, token | LOOPBACK_ONLY))
        reset_auth_token_state()
        node = stack.enter_context(closing(LocalNode(cpus)))
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        stack.callback(ray.shutdown)
        ray.init(node.address, logging_level="error")
        yield


class LocalNode:
    """A new cluster's head, or with `join` one more node. It cannot outlive this process."""

    def __init__(self, cpus: int, join: str | None = None) -> None:
        for _ in range(START_TRIES):
            problem = self._start(cpus, join)
            if not problem:
                return
            if "timed out" not in problem.lower():
                break
        raise CannotRunError(
            f"a local Ray cluster could not be started: {problem.rstrip('.')}. "
            "Mend that, or leave out --executor ray."
        )

    def _start(self, cpus: int, join: str | None) -> str:
        """Answers with what went wrong, or with nothing."""
        self._scratch = ScratchFolder()
        log = self._scratch.path / "node.log"
        ours, theirs = os.pipe()
        folders = [str(Path(__file__).parent), str(PACKAGE.parent)]
        start = (
            f"import sys; sys.path += {folders!r}; from {__name__} import serve; serve(sys.argv[1])"
        )
        settings = {"cpus": cpus, "join": join, "folder": str(self._scratch.path), "pipe": theirs}
        with os.fdopen(ours) as answer:
            with os.fdopen(theirs, "w"), log.open("w") as output:
                self._child = Child(
                    [sys.executable, "-P", "-c", start, json.dumps(settings)],
                    pass_fds=[theirs],
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **LOOPBACK_ONLY},
                )
            try:
                answered = select.select([answer], [], [], START_SECONDS)[0]
                self.address = answer.readline().strip() if answered else ""
            except BaseException:
                self.close()
                raise
        if self.address:
            return ""
        lines = log.read_text(errors="replace").strip().splitlines()
        self.close()
        return lines[-1] if lines and answered else "it did not answer"

    def close(self) -> None:
        """Kills the node at once, as a power cut would."""
        self._child.stop()
        self._scratch.close()


def serve(arguments: str) -> None:
    """Runs in the child: starts the node, writes the cluster's address, and waits to be killed."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    raylet = import_module("ray._raylet")  # compiled, and its type stubs are incomplete

    class Patient(Node):
        def start_raylet(self, *arguments: Any, **keywords: Any) -> None:
            # The raylet gives up if this is not written in 15 s, even for a port chosen by us.
            name = raylet.DASHBOARD_AGENT_LISTEN_PORT_NAME
            raylet.persist_port(self._session_dir, self._node_id, name, -1)
            super().start_raylet(*arguments, **keywords)

    settings = json.loads(arguments)
    os.set_inheritable(settings["pipe"], False)
    head = settings["join"] is None
    role = HEAD if head else {"gcs_address": settings["join"]}
    parameters = RayParams(
        node_ip_address="127.0.0.1",
        num_cpus=settings["cpus"],
        resources={"TPU": 0},  # Ray would ask Google's metadata server about any that it found
        object_store_memory=OBJECT_STORE_BYTES,
        temp_dir=settings["folder"],
        include_dashboard=False,
        **role,
        **_agent_ports(),
    )
    # The API server is what asks for metadata, and Ray has no switch for it. Should a release
    # rename the method, this raises, and no node starts.
    with patch.object(Node, "start_api_server"):
        node = Patient(parameters, head=head, shutdown_at_exit=False, spawn_reaper=False)
    with os.fdopen(settings["pipe"], "w") as pipe:
        print(node.gcs_address, file=pipe)
    while True:
        signal.pause()


def _agent_ports() -> dict[str, Any]:
    """Left to choose their own, Ray's agents get a fixed time, which a busy machine overruns."""
    names = ("metrics_agent", "metrics_export", "dashboard_agent_listen", "runtime_env_agent")
    with ExitStack() as stack:
        held = {name: stack.enter_context(socket.socket()) for name in names}
        for one in held.values():
            one.bind(("127.0.0.1", 0))
        return {f"{name}_port": one.getsockname()[1] for name, one in held.items()}
