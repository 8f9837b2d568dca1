"""The safety monitor: the oracle and the fitness, from the safety zone and the ground truth."""

from cobot_test.campaign.plan import Plan
from cobot_test.ros import graph
from cobot_test.ros import own_messages as own
from cobot_test.ros.follower import Member
from cobot_test.ros.graph import Run
from cobot_test.ros.participant import Participant, header
from cobot_test.ros.supervisor import cell_of
from cobot_test.subjects.cell.assembly import monitor_of


def serve(participant: Participant, run: Run, plan: Plan) -> None:
    cell = cell_of(plan)
    rulings = participant.sender(graph.RULING, own.TYPES[own.VERDICT])
    topics = own.SAFETY_ZONE, own.GROUND_TRUTH, own.WORLD
    member = Member(participant, *topics)
    for episode in member.episodes():
        scenario = own.read_scenario(episode)
        monitor = monitor_of(cell.at(scenario), cell.conditions_of(scenario), cell.system.role)
        for tick in member.ticks():
            stamped = header(member.stamp)
            if monitor.observe(own.read_snapshot(*(tick[topic] for topic in topics))):
                rulings.send(own.verdict(stamped, episode.episode, monitor.outcome()))
            else:
                rulings.send({"header": stamped, "episode": episode.episode})
