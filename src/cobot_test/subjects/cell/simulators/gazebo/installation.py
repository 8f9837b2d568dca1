"""Finding a Gazebo with Python bindings, and installing one where there is none."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

from cobot_test.core.errors import CannotRunError
from cobot_test.core.processes import Child, describe_exit

VARIABLE = "COBOT_TEST_GAZEBO"
VERSION = "10.1.0"
BINDINGS = ("gz-sim", "gz-transport", "gz-msgs", "gz-math")
PACKAGES = ("python=3.11", f"gz-sim={VERSION}", *(f"{name}-python" for name in BINDINGS))
INSTALL = "Run: cobot-test install gazebo"
MESA = "On Debian or Ubuntu, run: sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0"
_FINISHED = "cobot-test-finished"  # an environment cannot be built elsewhere and moved into place
_LOOK = "import gz.math, gz.msgs, gz.sim, gz.transport; gz.sim.TestFixture"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cobot-test"


def own_prefix() -> Path:
    return cache_folder().absolute() / f"gazebo-{VERSION}"


def find_python() -> Path:
    """The Python that runs Gazebo: the one that the user names, ours, or one on the machine."""
    if named := os.environ.get(VARIABLE):
        path = Path(named).expanduser().absolute()
        python = path / "bin" / "python" if path.is_dir() else path
        if not _has_gazebo(python):
            raise CannotRunError(
                f"{VARIABLE} names {path}, which is no Python or environment with the bindings of "
                "Gazebo Jetty (gz.sim, gz.transport). Correct it, or unset it."
            )
        return python
    if (own_prefix() / _FINISHED).is_file():
        return own_prefix() / "bin" / "python"
    beside_gz = (gz := shutil.which("gz")) and Path(gz).with_name("python3")
    for other in dict.fromkeys((sys.executable, beside_gz, gz and "/usr/bin/python3")):
        if other and _has_gazebo(Path(other)):
            return Path(other)
    raise CannotRunError(f"Gazebo Jetty with its Python bindings was not found. {INSTALL}")


def environment_of(python: Path) -> dict[str, str]:
    """What activating its environment would give, as far as Gazebo needs it."""
    environment, prefix = dict(os.environ), python.parent.parent
    if (prefix / "conda-meta").is_dir():
        # A sourced ROS points these at its own Python and its own Gazebo.
        foreign = ("PYTHON", "LD_LIBRARY_PATH", "GZ_", "IGN_", "SDF_", "OGRE")
        environment = {k: v for k, v in environment.items() if not k.startswith(foreign)}
        environment["OGRE2_RESOURCE_PATH"] = str(prefix / "lib" / "OGRE-Next")
        environment["PYTHONNOUSERSITE"] = "1"
    return environment


def install() -> Path:
    """Installs Gazebo from conda-forge in the user's cache, afresh, and gives its Python."""
    installer, prefix = _find_installer(), own_prefix()
    python = prefix / "bin" / "python"
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / "gazebo.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CannotRunError(
                    f"Gazebo is being installed in {prefix} already. Wait for that to end."
                ) from None
            (prefix / _FINISHED).unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            source = ("--override-channels", "--channel", "conda-forge")
            command = [installer, "create", "--yes", "--prefix", str(prefix), *source, *PACKAGES]
            child = Child(command, stdout=2)  # standard output is kept for results
            try:
                status = child.process.wait()
            finally:
                child.stop()
            if status or not _has_gazebo(python):
                how = describe_exit(status) if status else "left no working Gazebo"
                raise CannotRunError(
                    f"{Path(installer).name} {how}. Check that it reaches conda-forge and that "
                    f"{prefix.parent} has 4 GB free, then run this again."
                )
            (prefix / _FINISHED).touch()
    except OSError as error:
        raise CannotRunError(
            f"Gazebo cannot be installed in {prefix}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that you may write to."
        ) from error
    return python


def _find_installer() -> str:
    # Under their shell hooks these are functions, which only the variables lead to.
    hooked = (os.environ.get(name) for name in ("MAMBA_EXE", "CONDA_EXE"))
    for name in ("micromamba", "mamba", *hooked, "conda"):
        if name and (path := shutil.which(name)):
            return path
    raise CannotRunError(
        "installing Gazebo needs micromamba, mamba or conda, and none is on the PATH. Install one "
        "of them (micromamba is a single file; see its manual) and run this again, or set "
        f"{VARIABLE} to a Python that has the bindings of Gazebo Jetty."
    )


def _has_gazebo(python: Path) -> bool:
    try:
        look = [str(python), "-c", _LOOK]
        done = subprocess.run(
            look, env=environment_of(python), cwd="/", capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
