"""Plain words for the cell's features."""

from collections.abc import Iterable

QUANTITIES = {
    "light_r": ("red light", ""),
    "light_g": ("green light", ""),
    "light_b": ("blue light", ""),
    "brightness": ("the light's brightness", ""),
    "human_speed": ("the person's speed", "m/s"),
    "robot_speed": ("the robot's speed", "m/s"),
    "human_wait": ("the person's wait", "s"),
    "robot_wait": ("the robot's wait", "s"),
    "clothing": ("clothing", ""),
    "camera_noise": ("camera noise", ""),
    "camera_blur": ("camera blur", "px"),
    "camera_delay": ("the camera's delay", "s"),
    "dropped_frames": ("the share of dropped frames", ""),
    "depth_min": ("the nearest depth reading", "m"),
    "depth_max": ("the furthest depth reading", "m"),
    "depth_holes": ("the share of holes in the depth image", ""),
    "attack": ("the attack's method", ""),
    "attack_epsilon": ("the attack's size", ""),
    "person.approach": ("the person's direction", "°"),
    "person.height": ("the person's height", "m"),
    "robot.phase": ("the robot's place in its cycle", ""),
    "arrival_gap": ("the person's arrival after the robot's", "s"),
}

# By section and key. The name of the person or sensor takes the place of the braces.
_OF_NAMED = {
    "people.speed": ("the speed of '{}'", "m/s"),
    "people.height": ("the height of '{}'", "m"),
    "people.enters": ("the time at which '{}' enters", "s"),
    "people.vest": ("the high-visibility vest of '{}'", ""),
    "people.start.x": ("the x at which '{}' starts", "m"),
    "people.start.y": ("the y at which '{}' starts", "m"),
    "people.roams.bearing": ("the direction from the robot in which '{}' goes", "°"),
    "people.roams.approach": ("from where '{}' heads for the robot", ""),
    "people.roams.gap": ("how close '{}' comes to the arm", "m"),
    "people.roams.moment": ("the point of the robot's cycle at which '{}' arrives", ""),
    "people.roams.action": ("what '{}' does", ""),
    "people.roams.stay": ("how long '{}' stays", "s"),
    "people.roams.entrance": ("the entrance that '{}' takes", ""),
    "sensors.delay": ("the delay of '{}'", "s"),
    "sensors.rate": ("the rate of '{}'", "Hz"),
    "sensors.dropped": ("the share of readings that '{}' drops", ""),
    "sensors.glare": ("the glare in '{}'", ""),
    "sensors.frozen_from": ("the time at which '{}' freezes", "s"),
    "sensors.dead_from": ("the time at which '{}' dies", "s"),
}


def quantities(keys: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Words and a unit for the usual features, and for those of the dotted `keys` that have any."""
    found = dict(QUANTITIES)
    for key in keys:
        section, name, *rest = key.split(".")
        if phrase := _OF_NAMED.get(".".join([section, *rest])):
            found[key] = phrase[0].format(name), phrase[1]
        elif len(rest) == 4 and rest[0] == "does" and rest[3] in "xyz":
            found[key] = f"the {rest[3]} of the {rest[2]} in action {rest[1]} of '{name}'", "m"
    return found
