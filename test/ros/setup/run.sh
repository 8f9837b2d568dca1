#!/bin/bash
# Sets up ROS, then runs colcon build and colcon test. Arguments go to pytest;
# with --no-tests it stops after the build.
# An official ROS is used if one is sourced; otherwise wheels of Jazzy are installed.
set -euo pipefail
cd "$(dirname "$0")/../../.."
unset PYTHONDONTWRITEBYTECODE  # every node would compile every module again
setup=test/ros/setup
python=${PYTHON:-python3}
venv=${ROS_VENV:-$PWD/.venv-ros}
workspace=$venv/workspace

has_tools() {
    command -v cmake && command -v g++ && command -v make && "$python" -c '
import ensurepip, pathlib, sysconfig
assert pathlib.Path(sysconfig.get_path("include"), "Python.h").exists()'
}
if ! has_tools >/dev/null 2>&1; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        cmake g++ make python3-dev python3-venv
fi

official=${ROS_DISTRO:+yes}
wanted=$({ echo "${ROS_DISTRO:-wheels} $venv"; "$python" -VV; cat pyproject.toml constraints.txt $setup/*.txt $setup/run.sh; } | sha256sum)
if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
    "$python" -m venv --clear ${official:+--system-site-packages} "$venv"
    # Only the dependencies: the package under test is the one that colcon installs.
    "$python" -c '
import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
        >"$venv/dependencies.txt"
    install=("$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile)
    if [ "$official" ]; then
        # Jazzy's launch_testing is a pytest plugin whose hooks newer versions refuse.
        "${install[@]}" -r "$venv/dependencies.txt" hypothesis 'pytest<8'
    else
        # The project's pins, but for the two that are in our own file.
        grep -vE '^(numpy|backports-strenum)==' constraints.txt >"$venv/pins.txt"
        "${install[@]}" -c "$venv/pins.txt" -c $setup/constraints.txt -r $setup/wheels.txt \
            -r "$venv/dependencies.txt" hypothesis pytest pytest-xdist
        "$venv/bin/python" $setup/relocate.py
    fi
    echo "$wanted" >"$venv/installed"
fi

export PATH=$venv/bin:$PATH OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
if [ ! "$official" ]; then
    export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
    unset PYTHONPATH
    lacking=$(echo $setup/interfaces/*/)
    in_pairs="-n 2 --dist loadfile"  # a graph in lock-step keeps only one core busy
fi
export COLCON_LOG_PATH=$workspace/log PYTEST_ADDOPTS="${in_pairs:-} $*"
places=(--build-base "$workspace/build" --install-base "$workspace/install" --paths . ${lacking:-})
python -m colcon build "${places[@]}" --event-handlers console_cohesion- status- \
    --cmake-args -DPython3_EXECUTABLE="$venv/bin/python" -Wno-dev
{
    echo "# Source this for a shell with ROS and the built package."
    echo "export PATH=\"$venv/bin:\$PATH\" AMENT_PREFIX_PATH=\"$AMENT_PREFIX_PATH\""
    echo "source \"$workspace/install/setup.bash\""
} >"$venv/activate"
[ "$*" != --no-tests ] || exit 0
python -m colcon test "${places[@]}" --packages-select cobot_test \
    --event-handlers console_direct+ --return-code-on-test-failure
python -m colcon test-result --test-result-base "$workspace/build" --verbose
