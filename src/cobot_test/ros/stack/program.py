"""A stack's processes: their environment, whether they are at rest, and their end."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

from cobot_test.core.errors import CannotRunError
from cobot_test.processes.children import Child, describe_exit
from cobot_test.ros.domain import confined
from cobot_test.ros.stack.settings import StackSettings
from cobot_test.ros.transport import Transport, profile
from cobot_test.usercode.user_files import UserFiles

GRACE = 5.0  # s between asking the stack to end and killing it
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
_ONE_SHOTS = ("spawner", "unspawner", "ros2")  # nodes that are meant to end early


def without_our_python(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment as it was before our virtual environment was activated.

    A node that is built for the system's NumPy must not be started with ours. Only where ROS itself
    is installed in the virtual environment does a node need that.
    """
    ours, rclpy = Path(sys.prefix).resolve(), find_spec("rclpy")
    if sys.prefix == sys.base_prefix or (
        rclpy and Path(rclpy.origin or "").resolve().is_relative_to(ours)
    ):
        return dict(environment)
    kept = {k: v for k, v in environment.items() if not k.startswith(("VIRTUAL_ENV", "QT_QPA_"))}
    for name in kept.keys() & _SEARCH_PATHS:
        entries = kept[name].split(os.pathsep)
        others = [e for e in entries if e and not Path(e).resolve().is_relative_to(ours)]
        kept[name] = os.pathsep.join(others)
    return kept


def environment_of(spec: StackSettings, user_files: UserFiles) -> dict[str, str]:
    environment = without_our_python(os.environ)
    for name in spec.source:
        words = ["bash", "-c", 'file=$1; shift; source "$file" >&2 && env -0', "bash"]
        done = subprocess.run(
            [*words, user_files.find(name)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=spec.start_timeout,
        )
        if done.returncode or not done.stdout:
            raise CannotRunError(f"{name} could not be sourced. Correct subject.system.source.")
        pairs = (os.fsdecode(pair).partition("=") for pair in done.stdout.split(b"\0") if pair)
        environment = {variable: value for variable, _, value in pairs}
    environment |= {name: str(value) for name, value in spec.environment.items()}
    environment.pop("RMW_IMPLEMENTATION", None)  # it must speak the DDS that we do
    return environment | {k: v for k, v in os.environ.items() if k == "RMW_IMPLEMENTATION"}


class Program:
    """The command of a stack, with every process that it has started."""

    def __init__(
        self, spec: StackSettings, user_files: UserFiles, domain: int, transport: Transport
    ) -> None:
        words, environment = spec.program(user_files), environment_of(spec, user_files)
        with ExitStack() as held:
            environment = confined(environment, domain, held.enter_context(profile(transport)))
            try:
                self._child = Child(words, cwd=user_files.folders[0], env=environment, stdout=2)
            except OSError as error:
                raise CannotRunError(
                    f"the stack that should publish {spec.every_answer[0].topic} could not be "
                    f"started: '{words[0]}': {error.strerror}. Source its workspace, or correct "
                    f"subject.system.{'command' if spec.command else 'launch'}."
                ) from None
            self._held = held.pop_all()
        self._group = os.getpgid(self._child.process.pid)
        self._members: list[int] = []
        self._nodes: dict[int, str] = {}
        self._segments: set[str] = set()

    @property
    def ended(self) -> str:
        """How the stack, or a node that its launch file started, has ended; empty while all run."""
        if (status := self._child.process.poll()) is not None:
            return describe_exit(status)
        gone = (name for pid, name in self._nodes.items() if _state(f"/proc/{pid}") in b"ZX")
        return next((f"lost its node '{name}'" for name in gone), "")

    def survey(self, with_nodes: bool = False) -> None:
        """Finds its processes. `with_nodes`, the end of any that uses DDS is the stack's end."""
        self._members = []
        for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):  # noqa: PTH208
            with suppress(OSError):
                if os.getpgid(pid) == self._group:
                    self._members.append(pid)
                    self._inspect(pid, with_nodes)

    def at_rest(self) -> bool:
        """Whether there was a moment just now at which none of its threads had anything to do.

        A message wakes its reader before the writer's call returns, so none is then on its way.
        Our own threads, which receive for us, come last.
        """
        before, mine = self._cpu_times(), str(threading.get_native_id())
        for pid in (*self._members, os.getpid()):
            with suppress(OSError):
                for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
                    if thread != mine and _state(f"/proc/{pid}/task/{thread}") in b"RD":
                        return False
        return before == self._cpu_times()

    def close(self) -> None:
        with self._held:
            self.survey()
            self._child.stop(GRACE, signal.SIGINT)
        for lock in self._segments:  # Fast DDS leaves the shared memory of a killed process
            for path in (lock, lock.removesuffix("_el")):
                Path(path).unlink(missing_ok=True)

    def _inspect(self, pid: int, with_nodes: bool) -> None:
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                path = str(descriptor.readlink())
                if path.startswith("/dev/shm/fast") and path.endswith("_el") and "port" not in path:
                    self._segments.add(path)
        if not with_nodes or pid in self._nodes or pid == self._child.process.pid:
            return
        words = [
            Path(os.fsdecode(w)).name
            for w in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
        ]
        name = words[1] if words[0].startswith("python") and len(words) > 1 else words[0]
        if name not in _ONE_SHOTS and b"/librcl" in Path(f"/proc/{pid}/maps").read_bytes():
            self._nodes[pid] = name

    def _cpu_times(self) -> list[int]:
        times = []
        for pid in self._members:
            with suppress(OSError):
                times.append(time.clock_gettime_ns(~pid << 3 | 2))  # as clock_getcpuclockid has it
        return times


def _state(folder: str) -> bytes:
    """The kernel's letter for a process or thread; X once it is gone."""
    try:
        descriptor = os.open(f"{folder}/stat", os.O_RDONLY)
        try:
            return os.read(descriptor, 64).rpartition(b") ")[2][:1] or b"X"
        finally:
            os.close(descriptor)
    except OSError:
        return b"X"
