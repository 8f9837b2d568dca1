"""Finding a Gazebo with Python bindings, and installing one where there is none."""

import fcntl
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

from cobot_test.core.errors import CannotRunError
from cobot_test.formats.files import cache_folder, user_path
from cobot_test.processes.children import Child, describe_exit

VARIABLE = "COBOT_TEST_GAZEBO"
VERSION = "10.1.0"
CHANNEL = "conda-forge"
BINDINGS = ("gz-sim", "gz-transport", "gz-msgs", "gz-math")
PACKAGES = (
    "python=3.11",
    f"gz-sim={VERSION}",
    *(f"{name}-python" for name in BINDINGS),
    "sqlite>=3.40",  # a solver may take an old one, which overwrites the library that GDAL needs
)
INSTALL = "Run: cobot-test install gazebo"
MESA = "On Debian or Ubuntu, run: sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0"
_FINISHED = "cobot-test-finished"  # an environment cannot be built elsewhere and moved into place
_LOOK = "import gz.math, gz.msgs, gz.sim, gz.transport; gz.sim.TestFixture"

log = logging.getLogger(__name__)


def own_prefix() -> Path:
    return cache_folder().absolute() / f"gazebo-{VERSION}"


def find_python() -> Path:
    """The Python that runs Gazebo: the one that the user names, ours, or one on the machine."""
    if named := os.environ.get(VARIABLE):
        path = user_path(named).absolute()
        python = path / "bin" / "python" if path.is_dir() else path
        if not _has_gazebo(python):
            raise CannotRunError(
                f"{VARIABLE} names {path}, which is no Python or environment with the bindings of "
                "Gazebo Jetty (gz.sim, gz.transport). Correct it, or unset it."
            )
        return python
    own = own_prefix() / "bin" / "python"
    if (own_prefix() / _FINISHED).is_file() and own.exists():
        return own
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
    prefix = own_prefix()
    installer, command = _creation(prefix)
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
            log.info("Installing Gazebo %s in %s, with %s", VERSION, prefix, installer)
            child = Child(command, stdout=2)  # standard output is kept for results
            try:
                status = child.process.wait()
            finally:
                child.stop()
            if status or not _has_gazebo(python):
                how = describe_exit(status) if status else "left no working Gazebo"
                raise CannotRunError(
                    f"{installer} {how}. Check that it reaches conda-forge and that "
                    f"{prefix.parent} has 4 GB free, then run this again."
                )
            (prefix / _FINISHED).touch()
    except OSError as error:
        raise CannotRunError(
            f"Gazebo cannot be installed in {prefix}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that you may write to."
        ) from error
    return python


def _creation(prefix: Path) -> tuple[str, list[str]]:
    """An installer's name and command. The user's own comes first: it knows their mirrors."""
    # Under their shell hooks these are functions, which only the variables lead to.
    hooked = (os.environ.get(name) for name in ("MAMBA_EXE", "CONDA_EXE"))
    for name in ("micromamba", "mamba", *hooked, "conda"):
        if name and (path := shutil.which(name)):
            place = ("--prefix", str(prefix), "--override-channels", "--channel", CHANNEL)
            return Path(path).name, [path, "create", "--yes", "--quiet", *place, *PACKAGES]
    script = str(Path(__file__).with_name("create.py"))
    return "rattler", [sys.executable, "-P", "-u", script, str(prefix), CHANNEL, *PACKAGES]


def _has_gazebo(python: Path) -> bool:
    try:
        look = [str(python), "-c", _LOOK]
        done = subprocess.run(
            look, env=environment_of(python), cwd="/", capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
