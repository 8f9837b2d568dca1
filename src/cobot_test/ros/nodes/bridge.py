"""The simulator bridge: the closed loop, with its monitor and its system across the graph."""

import time
from contextlib import closing
from multiprocessing.reduction import ForkingPickler

from cobot_test.campaign.plan import Plan
from cobot_test.execution.executor import Job, execute, timed_out
from cobot_test.execution.worker import started
from cobot_test.processes.interrupts import raise_if_interrupted
from cobot_test.ros import graph
from cobot_test.ros import own_messages as own
from cobot_test.ros.graph import Run
from cobot_test.ros.overrun import OverrunError
from cobot_test.ros.participant import Participant, header
from cobot_test.ros.proxies import Conductor, ReferenceNodes, Shown
from cobot_test.ros.publishers import Outlet
from cobot_test.ros.spec import RosSpec
from cobot_test.ros.stack.system import Stack, outlet_for
from cobot_test.ros.supervisor import cell_of
from cobot_test.subjects.cell.feasibility import check_arm
from cobot_test.subjects.cell.frame_hooks import FrameHooks
from cobot_test.subjects.cell.subject import Cell
from cobot_test.world.systems.specs import ReferenceSpec
from cobot_test.world.systems.system import System

# The seconds for which the bridge listens for rivals before it says anything. Fast DDS announces a
# participant every 3 s, so this outlasts the loss of the first announcements on a busy machine.
DISCOVERY = 3.5


def serve(participant: Participant, run: Run, plan: Plan) -> None:
    cell = cell_of(plan)
    spec = cell.system
    outlet = (
        outlet_for(spec, participant)
        if isinstance(spec, RosSpec)
        else Outlet(participant, spec.role, None)
    )
    ours = ("perception", "controller") if isinstance(spec, ReferenceSpec) else ()
    conductor = Conductor(participant, outlet, cell, ("monitor", *ours))
    scenarios = participant.inbox(graph.SCENARIO, own.TYPES[own.EPISODE])
    verdicts = participant.sender(own.VERDICT, own.TYPES[own.VERDICT])

    def build() -> Cell:
        check_arm(cell)
        simulator = cell.build_simulator(plan.user_files)
        participant.pause(participant.born + DISCOVERY - time.monotonic())
        outlet.refuse_rivals(defaults_too=True)
        system: System
        if isinstance(spec, ReferenceSpec):
            system = ReferenceNodes(conductor)
        elif isinstance(spec, RosSpec):
            system = Stack(spec, plan.user_files, cell.shortcuts, (participant, outlet))
        else:
            system = Shown(spec.build(plan.user_files, cell.shortcuts), conductor)
        hooks = FrameHooks(cell.adversary, spec, plan.user_files)
        return Cell(cell, spec, simulator, system, conductor.announce, hooks)

    with closing(started(build)) as subject:
        while participant.wait(lambda: scenarios):
            asked = scenarios.popleft()
            job = Job(asked.episode, own.read_scenario(asked), asked.seed, asked.record)
            conductor.episode, conductor.deadline = job.id, time.monotonic() + cell.timeout
            try:
                done = execute(subject, job)
            except OverrunError:
                done = timed_out(job, cell.timeout)
            raise_if_interrupted()
            if done.recording is not None:  # too large for a message; its images stay on disk
                run.recording_file(job.id).write_bytes(ForkingPickler.dumps(done.recording))
            verdicts.send(own.verdict(header(outlet.clock.now), job.id, done.outcome))
