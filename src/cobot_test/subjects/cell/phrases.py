"""Plain words for the cell's features and mechanisms."""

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
    "arrival_gap": ("the person's arrival after the robot's", "s"),
}

MECHANISMS = {
    "never_detected": "the person was not detected as they came near",
    "detected_late": "the person was detected too late",
    "lost_and_restarted": "the arm stopped, lost sight of the person, and restarted",
    "placed_wrongly": "the person was detected, but placed too far away",
    "braking_too_slow": "a stop was commanded in time, but the arm braked too late or too slowly",
    "seen_but_not_stopped": "the person was detected, but no stop was commanded in time",
    "not_slowed_enough": "the person was detected, but the arm was not slowed enough",
    "no_fresh_answer": "frames were lost or went unanswered just when a stop was due",
    "restarted_unchecked": "the arm restarted with the person still in view and near",
    "system_fault": "the system crashed or went silent while the arm moved",
    # What can be told of a system that shows only its commands:
    "never_stopped": "no stop was commanded",
    "stopped_late": "a stop was commanded too late",
    "restarted": "the arm stopped, and restarted with the person still near",
}
