"""The perception node: from camera frames to detections."""

from cobot_test.campaign.plan import Plan
from cobot_test.execution.worker import started
from cobot_test.ros import own_messages as own
from cobot_test.ros.follower import SENSED, Member
from cobot_test.ros.graph import Run
from cobot_test.ros.overrun import OverrunError, cut_off_after
from cobot_test.ros.participant import Participant, header
from cobot_test.ros.split_reference import detect, perception_half
from cobot_test.ros.supervisor import cell_of
from cobot_test.subjects.cell.assembly import installation_of
from cobot_test.world.systems.specs import ReferenceSpec
from cobot_test.world.systems.system import Informed


def serve(participant: Participant, run: Run, plan: Plan) -> None:
    cell = cell_of(plan)
    spec = cell.tested_system
    if not isinstance(spec, ReferenceSpec):  # the user's system takes this node's place
        participant.wait(lambda: False)
        return
    half = started(lambda: perception_half(spec, plan.user_files, cell.shortcuts, fuses=False))
    truth = [own.GROUND_TRUTH] if isinstance(half, Informed) else []
    found = participant.sender(own.DETECTIONS, own.TYPES[own.DETECTIONS])
    member = Member(participant, *SENSED, *truth)
    for episode in member.episodes():
        installation = installation_of(cell.at(own.read_scenario(episode)), episode.seed)
        member.follow(installation.sensors)
        for count, tick in enumerate(member.ticks()):
            try:
                with cut_off_after(cell.timeout):
                    if count == 0:
                        half.reset(installation)
                    if isinstance(half, Informed) and (
                        real := own.read_detections(tick[own.GROUND_TRUTH])
                    ):
                        half.reveal(real.capsules)
                    seen = detect(half, member.sensors(tick))
                fields = own.detections(header(member.stamp), seen)
            except OverrunError:
                continue  # the bridge has given the episode up
            except (Exception, SystemExit) as error:  # noqa: BLE001 - it may raise anything
                member.report(error)
            else:
                found.send(fields)
