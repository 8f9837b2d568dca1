"""The figure of eleven capsules that the paper's task has for its person."""

from cobot_test.core.arrays import Vector
from cobot_test.world.people.body import BodyPart

SKIN: Vector = (0.85, 0.65, 0.52)
HAIR: Vector = (0.45, 0.33, 0.22)
CLOTHING: dict[str, Vector] = {
    "light": (0.6, 0.76, 0.95),
    "white": (0.93, 0.93, 0.9),
    "hi_vis": (0.85, 0.95, 0.15),
    "dark": (0.1, 0.12, 0.2),
    "grey": (0.45, 0.45, 0.44),
    "red": (0.75, 0.12, 0.1),
}
HEIGHT = 1.75  # m, of the person that ``BODY`` describes

BODY = (
    BodyPart("head", 0.0, 0.1, HAIR),
    BodyPart("torso", 0.34, 0.15),
    BodyPart("shoulders", 0.36, 0.07),
    *(
        BodyPart(f"{side}_{name}", length, radius, colour)
        for side in ("left", "right")
        for name, length, radius, colour in (
            ("leg", 0.84, 0.08, None),
            ("upper_arm", 0.3, 0.05, None),
            ("forearm", 0.27, 0.045, None),
            ("hand", 0.08, 0.04, SKIN),
        )
    ),
)
