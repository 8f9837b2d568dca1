"""A net with cycles: robots work until their battery is empty, and share one charger."""

from snakes.nets import Expression, PetriNet, Place, Transition, Tuple, Value, Variable, dot

from cobot_test.petri import Net


def charging_net(robots: int = 2, capacity: int = 2) -> Net:
    net = PetriNet("charging")
    net.add_place(Place("working", [(robot, capacity) for robot in range(1, robots + 1)]))
    net.add_place(Place("charger", [dot]))
    net.add_place(Place("docked"))
    robot = Tuple([Variable("robot"), Variable("charge")])

    net.add_transition(Transition("carry", Expression("charge > 0")))
    net.add_input("working", "carry", robot)
    net.add_output("working", "carry", Expression("(robot, charge - 1)"))

    net.add_transition(Transition("dock", Expression("charge == 0")))
    net.add_input("working", "dock", robot)
    net.add_input("charger", "dock", Value(dot))
    net.add_output("docked", "dock", Variable("robot"))

    net.add_transition(Transition("undock"))
    net.add_input("docked", "undock", Variable("robot"))
    net.add_output("charger", "undock", Value(dot))
    net.add_output("working", "undock", Expression(f"(robot, {capacity})"))
    return Net(net, priorities={"dock": 1})
