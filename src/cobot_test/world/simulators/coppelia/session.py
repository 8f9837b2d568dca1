"""One episode's use of a CoppeliaSim: a scene tab of our own, stepped by us."""

import contextlib
import time
from pathlib import Path

from cobot_test.core.errors import CannotRunError
from cobot_test.processes.servers import Server
from cobot_test.processes.zmq_socket import NoReplyError
from cobot_test.world.simulators.coppelia.client import Client

OLDEST = 4_08_00_00  # 4.8.0, the first version with properties
NO_GRAPHICS = 2  # the headless mode of -H


class Session:
    """Its methods, and those of `sim`, raise ``NoReplyError`` if CoppeliaSim is lost."""

    def __init__(self, server: Server, address: str, timeout: float) -> None:
        self._client = Client(server, address, timeout)
        self._timeout = timeout
        self._tab: int | None = None
        self._time: float | None = None

    def greet(self, patience: float, needs_opengl: bool) -> None:
        self._client.limit = patience
        self.sim = sim = self._client.require("sim")
        self._client.limit = self._timeout
        if not hasattr(sim, "getIntProperty") or self._app("productVersionNb") < OLDEST:
            raise CannotRunError("this CoppeliaSim is too old. Use version 4.8 or newer.")
        if needs_opengl and self._app("headlessMode") == NO_GRAPHICS:
            raise CannotRunError(
                "CoppeliaSim runs with -H, under which its cameras draw nothing. Start it with -h."
            )

    def open(self, file: Path | None, tick: float, patience: float) -> None:
        """The scene, or the default one, in a new tab, so that no unsaved work is replaced."""
        sim = self.sim
        self._stop()
        self._client.limit = patience
        for name in ("@keepCurrent", *([str(file)] if file else [])):
            sim.loadScene(name)
            self._tab = self._current_tab()
        self._client.limit, self._tick = self._timeout, tick
        sim.setFloatProperty(sim.handle_scene, "timeStep", tick)
        sim.setBoolProperty(sim.handle_scene, "realtimeSimulation", False)

    def step(self) -> None:
        """The first one starts the simulation."""
        sim, before = self.sim, self._time
        if before is None:
            sim.setStepping(True)
            sim.startSimulation()
        sim.step()
        self._time = now = sim.getSimulationTime()
        if before is not None and abs(now - before - self._tick) > self._tick / 100:
            raise RuntimeError(
                f"a step of {self._tick:g} s took CoppeliaSim's clock from {before:.3f} s to "
                f"{now:.3f} s; a script or a person has paused or stopped the simulation"
            )

    def close(self) -> bool:
        """Says whether CoppeliaSim was left as it was found."""
        with contextlib.closing(self._client), contextlib.suppress(NoReplyError, CannotRunError):
            if not self._client.usable:
                return False
            if self._tab is not None and self._tab == self._current_tab():  # never the user's
                self._stop()
                self.sim.closeScene()
            return True
        return False

    def _stop(self) -> None:
        """Stopping takes some steps. It also frees a simulation that a dead client holds."""
        sim, deadline = self.sim, time.monotonic() + self._timeout
        sim.stopSimulation()
        while sim.getSimulationState() != sim.simulation_stopped:
            if time.monotonic() > deadline:
                raise NoReplyError(f"did not stop its simulation in {self._timeout:g} s", True)
            time.sleep(0.002)

    def _current_tab(self) -> int:
        return self.sim.getIntProperty(self.sim.handle_scene, "sceneUid")

    def _app(self, name: str) -> int:
        return self.sim.getIntProperty(self.sim.handle_app, name)
