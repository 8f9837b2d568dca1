"""Tests per second and core on the cell, beside a plain loop in the same run.

The plain loop has the same scenarios, physics, oracle and LiteRT model. On every tick it draws
an OpenGL frame without shadows and runs the network. It needs EGL; on Debian that is
libegl1, libgl1-mesa-dri and libopengl0. Times are processor time, on one thread.

    python benchmarks/speed.py [--tests N] [--scaling] [--memory]
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

os.environ.setdefault("MUJOCO_GL", "egl")
os.environ.setdefault("LP_NUM_THREADS", "0")  # Mesa draws on the calling thread
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import mujoco
import numpy as np

from cobot_test.campaign.plan import load_plan
from cobot_test.execution.jobs import evaluator
from cobot_test.execution.pool import ProcessPool
from cobot_test.subjects.cell.subject import Cell
from cobot_test.workflows import run as api
from cobot_test.world.simulators.mujoco import MujocoSimulator
from cobot_test.world.simulators.scene_simulator import Frame

TARGET = 10.0
SCALING_TARGET = 1.7


class OpenGlCamera:
    def __init__(self, simulator: MujocoSimulator, width: int, height: int) -> None:
        model = simulator.model
        model.vis.quality.offsamples = 0
        model.vis.global_.offwidth, model.vis.global_.offheight = width, height
        self.data = simulator.data
        self.model = model
        self.renderer = mujoco.Renderer(model, height, width)
        self.renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self.options = mujoco.MjvOption()
        self.options.sitegroup[:] = 0
        self.viewport = mujoco.MjrRect(0, 0, width, height)
        self.near, self.far = model.stat.extent * np.array(
            [model.vis.map.znear, model.vis.map.zfar]
        )

    def photograph(self) -> Frame:
        """Colour and depth from one pass; ``Renderer.render`` would draw once for each."""
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        self.renderer.update_scene(self.data, "camera", self.options)
        shape = self.viewport.height, self.viewport.width
        colour, depth = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32)
        context = self.renderer._mjr_context
        mujoco.mjr_render(self.viewport, self.renderer.scene, context)
        mujoco.mjr_readPixels(colour, depth, self.viewport, context)
        metres = self.near * self.far / (self.near + depth * (self.far - self.near))
        return Frame(colour[::-1].copy(), metres[::-1].astype(np.float32))

    reset = photograph


def build(overrides: dict, opengl: bool = False) -> Cell:
    plan = load_plan("pick_and_place", overrides)
    spec = plan.campaign.subject
    simulator = spec.build_simulator(plan.user_files)
    if opengl:
        simulator.inner.camera = OpenGlCamera(
            simulator.inner, spec.camera.width, spec.camera.height
        )
    cell = Cell(spec, spec.system, simulator, spec.system.build(plan.user_files, spec.shortcuts))
    # Loads the compiled code, and shows that this camera lets the network do its job.
    outcome = cell.run(plan.campaign.nominal, 0)
    if outcome.margin is None or outcome.margin < 0 or outcome.vacuous:
        sys.exit(f"the nominal scenario went wrong: {outcome}")
    return cell


def speed(tests: int) -> bool:
    off = {"subject.shortcuts": False}
    cells = {
        "plain loop": build(off, opengl=True),
        "cobot_test": build({}),
        "shortcuts off": build(off),
        "camera noise on": build({"subject.conditions.camera_noise": 0.01}),
    }
    seconds, simulated = dict.fromkeys(cells, 0.0), dict.fromkeys(cells, 0.0)
    # In turns, so that a change in the machine's load touches all alike.
    for scenario in load_plan().campaign.space.sample(np.random.default_rng(0), tests):
        outcomes = {}
        for name, cell in cells.items():
            start = time.process_time()
            outcomes[name] = cell.run(scenario, 0)
            seconds[name] += time.process_time() - start
            simulated[name] += outcomes[name].measures["sim_seconds"]
        if outcomes["cobot_test"] != outcomes["shortcuts off"]:
            sys.exit(f"shortcuts changed the outcome of {scenario}")
    print("| Loop | Tests per second and core | Times the plain loop | Mean episode (s) |")
    print("|---|---|---|---|")
    for name, spent in seconds.items():
        ratio, episode = seconds["plain loop"] / spent, simulated[name] / tests
        print(f"| {name} | {tests / spent:.2f} | {ratio:.1f} | {episode:.1f} |")
    return seconds["plain loop"] / seconds["cobot_test"] >= TARGET


def scaling(tests: int = 400) -> bool:
    """Wall time of a random campaign with started workers. It needs an idle machine."""
    plan = load_plan("pick_and_place", {"search.strategy": "random", "search.budget": tests})
    rates = []
    for workers in (1, 2):
        with closing(ProcessPool(plan, workers)) as pool, tempfile.TemporaryDirectory() as folder:
            evaluator(pool, 0)([plan.campaign.nominal] * workers)
            start = time.perf_counter()
            api.run_plan(plan, Path(folder), pool, report=False)
            rates.append(tests / (time.perf_counter() - start))
    print(
        f"One worker: {rates[0]:.1f} tests/s. Two: {rates[1]:.1f}, {rates[1] / rates[0]:.2f} times."
    )
    return rates[1] / rates[0] >= SCALING_TARGET


def resident(pid: int) -> float:
    """MB in a process and its children (Linux)."""
    process = Path(f"/proc/{pid}")
    pages = int((process / "statm").read_text().split()[1])
    children = (process / f"task/{pid}/children").read_text().split()
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(resident(int(c)) for c in children)


def memory(tests: int = 4000) -> bool:
    used = {}

    def note(progress) -> None:
        if progress.done and progress.done % (tests // 10) == 0:
            used[progress.done] = resident(os.getpid())

    with tempfile.TemporaryDirectory() as folder:
        api.run(out=folder, strategy="random", budget=tests, report=False, on_progress=note)
    first, last = used[tests // 10], used[tests]
    print(f"Memory: {first:.0f} MB after {tests // 10} tests, {last:.0f} MB after {tests}.")
    return last / first < 1.1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tests", type=int, default=40)
    parser.add_argument("--scaling", action="store_true", help="two workers against one, instead")
    parser.add_argument("--memory", action="store_true", help="memory over 4,000 tests, instead")
    arguments = parser.parse_args()
    met = (
        scaling() if arguments.scaling else memory() if arguments.memory else speed(arguments.tests)
    )
    sys.exit(0 if met else "The target was missed.")
