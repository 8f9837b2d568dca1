"""The e-stop controller: from detections, scanners and joint states to a speed scale."""

from cobot_test.campaign.plan import Plan
from cobot_test.execution.worker import started
from cobot_test.ros import graph
from cobot_test.ros import own_messages as own
from cobot_test.ros.follower import NOTHING_NEW, SENSED, Member
from cobot_test.ros.graph import Run
from cobot_test.ros.overrun import OverrunError, cut_off_after
from cobot_test.ros.participant import Participant, header
from cobot_test.ros.split_reference import FUSED, controller_half
from cobot_test.ros.supervisor import cell_of
from cobot_test.subjects.cell.assembly import installation_of
from cobot_test.world.signals import GuardCommand
from cobot_test.world.systems.commands import checked_command
from cobot_test.world.systems.specs import ReferenceSpec


def serve(participant: Participant, run: Run, plan: Plan) -> None:
    cell = cell_of(plan)
    spec = cell.tested_system
    if not isinstance(spec, ReferenceSpec):  # the user's system takes this node's place
        participant.wait(lambda: False)
        return
    relay, half = started(lambda: controller_half(spec, plan.user_files, spec.perception in FUSED))
    scales = participant.sender(graph.SPEED_SCALE, "std_msgs/msg/Float64")
    acted_on = participant.sender(graph.ACTED_ON, own.TYPES[own.DETECTIONS])
    member = Member(participant, *SENSED, own.DETECTIONS)
    for episode in member.episodes():
        installation = installation_of(cell.at(own.read_scenario(episode)), episode.seed)
        member.follow(installation.sensors)
        for count, tick in enumerate(member.ticks()):
            try:
                with cut_off_after(cell.timeout):
                    if count == 0:
                        half.reset(installation)
                    relay.detections = own.read_detections(tick[own.DETECTIONS])
                    sensors = member.sensors(tick)
                    answer = half.step(sensors)
                command = checked_command(answer, "guard", len(sensors.joint_positions))
            except OverrunError:
                continue  # the bridge has given the episode up
            except (Exception, SystemExit) as error:  # noqa: BLE001 - it may raise anything
                member.report(error)
            else:
                if isinstance(command, GuardCommand):
                    acted_on.send(own.detections(header(member.stamp), command.detections))
                    scales.send({"data": command.scale})
                else:
                    member.say(NOTHING_NEW)
