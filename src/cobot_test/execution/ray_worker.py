"""The Ray actor. It unpacks a bundle and keeps a local pool of one worker.

The subject thus runs in the same kind of process as without Ray, so timeouts, crashes and their
reasons are the same, and a subject that hangs cannot hang the actor.

This module travels by value to nodes that may lack cobot-test, so at the top it imports only the
standard library.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypedDict


class Bundle(TypedDict):
    """All paths are absolute, as they are on the machine that packed the bundle."""

    plan: bytes
    files: dict[str, bytes]
    copies: dict[str, str]  # where each file that the campaign names was found
    package_root: str
    roots: list[str]  # the folders that the user's modules are imported from
    search_path: list[str]
    working_folder: str
    code: dict[str, dict[str, str]]  # hashes by module:name


class ScratchFolder:
    """A private folder that is removed however this process ends, SIGKILL included."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="cobot-")).resolve()
        # The second try is for a process that was still writing there as it died.
        script = 'read -r _; rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; }'
        self._guardian = subprocess.Popen(
            ["/bin/sh", "-c", script, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        if self._guardian.returncode is None:
            self._guardian.communicate()


class Worker:
    """Jobs and answers are pickled by hand: Ray could not read them before the bundle is open."""

    def __init__(self) -> None:
        self._scratch: ScratchFolder | None = None
        self._pool: Any = None

    def start(self, bundle: Bundle) -> str:
        """Answers with what is wrong on this node, or with nothing."""
        root = Path("/")
        if not all(_holds(Path(name), content) for name, content in bundle["files"].items()):
            self._scratch = ScratchFolder()
            root = self._scratch.path

        def here(path: str | Path) -> Path:
            return root / Path(path).relative_to("/")

        try:
            if self._scratch is not None:
                for name, content in bundle["files"].items():
                    here(name).parent.mkdir(parents=True, exist_ok=True)
                    here(name).write_bytes(content)
                here(bundle["working_folder"]).mkdir(parents=True, exist_ok=True)
            if here(bundle["working_folder"]).is_dir():
                os.chdir(here(bundle["working_folder"]))
            package_root = here(bundle["package_root"])
            own = find_spec("cobot_test")
            if own and own.origin and Path(own.origin).resolve().parents[1] != package_root:
                # The pool's worker would start with this node's release, and not the one sent.
                entries = [str(package_root), os.environ.get("PYTHONPATH")]
                os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, entries))
            first = [*bundle["search_path"], bundle["package_root"], *bundle["roots"]]
            sys.path[:] = dict.fromkeys([*(str(here(entry)) for entry in first), *sys.path])

            from cobot_test.execution.pool import ProcessPool
            from cobot_test.usercode.user_files import UserFiles

            plan = pickle.loads(bundle["plan"])
            copies = {name: here(path) for name, path in bundle["copies"].items()}
            user_files = UserFiles(tuple(map(here, plan.user_files.folders)), copies)
            for reference, hashes in bundle["code"].items():
                if user_files.hash_code(reference) != hashes:
                    return f"its installed '{reference.partition(':')[0]}' differs from ours"
            self._pool = ProcessPool(replace(plan, user_files=user_files), 1)
        except Exception as error:  # noqa: BLE001 - the driver reports it, with the remedy
            return f"{type(error).__name__}: {error}"
        return ""

    def ping(self) -> str:
        return ""

    def run(self, job: bytes) -> bytes:
        """Answers with a ``Done``, or with the error that ends the campaign."""
        import cloudpickle

        from cobot_test.core.errors import CobotTestError

        try:
            [done] = self._pool.run([pickle.loads(job)])
        except CobotTestError as error:
            return cloudpickle.dumps(error)
        return cloudpickle.dumps(done)

    def close(self) -> None:
        for part in (self._pool, self._scratch):
            if part is not None:
                part.close()


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False
