"""How often real detectors see our people, by posture, camera and kind of body.

python benchmarks/detectors.py --ssd FILE.tflite --detr FILE.onnx --mediapipe PYTHON --sheet FILE

Each detector is optional. PYTHON is that of an environment with mediapipe==0.10.14. A person counts
as seen if a detection with a score above 0.5 overlaps the box of their drawn pixels by 0.3
(intersection over union). MediaPipe's box is that round its landmarks.
"""

import argparse
import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from cobot_test.models.network import Network
from cobot_test.models.settings import ModelInput
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.people.script import enact
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.robots.robot import ur5e
from cobot_test.world.robots.work import ArmState
from cobot_test.world.scene.light import lighting
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensing.sensing import Sensing
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.image_faults import ColourGrain, blurred
from cobot_test.world.workplace import Truth, Workplace

WIDTH, HEIGHT, OVERLAP = 640, 480, 0.3
NOISE, BLUR = 0.012, 0.6  # those of an ordinary camera, in the units of its settings
POSES, DETR_POSES = 300, 60  # DETR is slow, so it gets only the last ones
POSTURES = ("stand", "walk", "carry", "reach", "lean", "bend", "crouch", "kneel", "crawl", "lie")
BODIES = ("capsules", "lifelike")
CAMERAS = {
    name: Camera(position=at, look_at=to, fov=fov, width=WIDTH, height=HEIGHT, streams="colour")
    for name, at, to, fov in (
        ("corner", (3.0, -3.0, 2.7), (0, 0, 0.7), 50),
        ("side", (4.2, 0.0, 1.5), (0, 0, 0.8), 50),
        ("above", (0.0, 0.0, 4.0), (0, 0, 0), 65),
    )
}
FIXTURES = tuple(
    block.solid()
    for block in (
        Block("floor", (0, 0, -0.05), (14, 14, 0.1), (0.5, 0.5, 0.48)),
        Block("back wall", (-4.5, 0, 2), (0.1, 14, 4), (0.75, 0.75, 0.72)),
        Block("side wall", (0, 4.5, 2), (14, 0.1, 4), (0.7, 0.72, 0.72)),
        Block("pedestal", (-2.4, 0.8, 0.4), (0.4, 0.4, 0.8), (0.25, 0.26, 0.28)),
        Block("machine", (-3.2, -0.8, 1), (1.2, 1.8, 2), (0.2, 0.42, 0.4)),
        Block("bench", (-0.8, 2.6, 0.4), (1.6, 0.7, 0.8), (0.6, 0.45, 0.3)),
    )
)
ROBOT = ur5e((-2.4, 0.8, 0.8))
ARM = ArmState(
    np.array([0.3, -1.2, 1.4, -1.7, -1.57, 0]), np.zeros(6), np.empty((0, 7)), np.empty(0)
)
MEDIAPIPE = f"""
import json, sys, mediapipe, numpy
pose = mediapipe.solutions.pose.Pose(static_image_mode=True, min_detection_confidence=0.5)
while frame := sys.stdin.buffer.read({3 * WIDTH * HEIGHT}):
    found = pose.process(numpy.frombuffer(frame, "u1").reshape({HEIGHT}, {WIDTH}, 3)).pose_landmarks
    points = [(p.x * {WIDTH}, p.y * {HEIGHT}) for p in found.landmark] if found else []
    print(json.dumps(points), flush=True)
"""


def someone(number):
    """The settings of a person who ends in the middle of the cell, and their posture."""
    rng, posture = np.random.default_rng(number), POSTURES[number % len(POSTURES)]
    heading, middle = rng.uniform(-np.pi, np.pi), rng.uniform(-0.6, 0.6, 2)
    ahead = np.array([np.cos(heading), np.sin(heading)])
    moves = posture in ("walk", "carry", "crawl")
    targets = {
        "reach": [*(middle + 0.8 * ahead), rng.uniform(0.8, 1.7)],
        "lean": [*(middle + 0.6 * ahead)],
    }
    action = {posture: [*(middle + ahead)] if moves else targets.get(posture, 2)}
    female = rng.random() < 0.5
    return posture, {
        "start": [*(middle - ahead * (1.0 if moves else 0.6 * (posture == "lie")))],
        "facing": np.degrees(heading),
        "does": [action | ({"seconds": 2} if posture in targets else {})],
        "sex": "female" if female else "male",
        "height": rng.normal(1.64 if female else 1.77, 0.07),
        "build": rng.beta(3, 3),
        "age": rng.uniform(20, 65),
        "skin_tone": rng.random(),
        "hair": rng.choice(["short", "long"] if female else ["short", "short", "none"]),
        "clothes": rng.choice(["shirt", "shirt", "overalls", "lab_coat"]),
        "shirt_colour": rng.uniform(0.1, 0.9, 3).tolist(),
        "trousers_colour": (rng.uniform(0.1, 0.45) * rng.uniform(0.7, 1.3, 3)).tolist(),
        "vest_colour": rng.choice(["yellow", "darkorange"]),
        **{key: bool(rng.random() < 0.3) for key in ("vest", "gloves", "helmet")},
    }


def frames(poses, cameras, faultless):
    """Each pose as each kind of body, from each camera, with the box of the person's pixels."""
    sensing, light, shape = Sensing(), lighting(), (HEIGHT, WIDTH, 3)
    grains = {name: ColourGrain(shape, 255 * NOISE, np.random.default_rng(0)) for name in cameras}
    for number in range(poses):
        posture, given = someone(number)
        for kind in BODIES:
            body, script = enact("one", PersonSettings(**given, body=kind), FIXTURES, UserFiles(()))
            times = np.arange(0, script.duration, 0.05)
            underway = [t for t in times if script.doing(t) == f"{posture}ing"]
            moves = posture in ("walk", "carry", "crawl")
            pose = script.pose(
                underway[int(0.65 * len(underway))] if moves else script.duration - 1
            )
            truth = Truth(ARM, {"one": pose}, pose.props)
            people = {"one": body}
            sensing.reset(
                Workplace(ROBOT, ROBOT.colour, 0, FIXTURES, script.props, people, CAMERAS, light)
            )
            for camera in cameras:
                row = {"pose": number, "posture": posture, "camera": camera, "body": kind}
                colour = sensing.read(camera, truth).colour
                colour = colour.copy() if faultless else grains[camera].add(blurred(colour, BLUR))
                yield row, colour, sensing.labels(camera, truth)["one"].box


def boxes_of(network):
    return lambda colour: [person.box for person in network.people(colour, 0.5)]


def mediapipe_in(child):
    def detect(colour):
        child.stdin.write(colour.tobytes())
        child.stdin.flush()
        points = json.loads(child.stdout.readline())
        return [(*np.min(points, axis=0), *np.max(points, axis=0))] if points else []

    return detect


def overlap(one, other):
    boxes = np.reshape([one, other], (2, 2, 2))
    shared = (boxes[:, 1].min(axis=0) - boxes[:, 0].max(axis=0)).clip(0).prod()
    return shared / ((boxes[:, 1] - boxes[:, 0]).prod(axis=1).sum() - shared)


def close_up(colour, box, side=144):
    (x, y), half = (
        np.reshape(box, (2, 2)).mean(axis=0),
        max(box[2] - box[0], box[3] - box[1]) * 0.56,
    )
    return (
        Image.fromarray(colour).crop((x - half, y - half, x + half, y + half)).resize((side, side))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--ssd", "--detr", "--mediapipe", "--sheet"):
        parser.add_argument(flag, type=Path)
    parser.add_argument("--poses", type=int, default=POSES)
    parser.add_argument("--cameras", nargs="+", choices=CAMERAS, default=list(CAMERAS))
    parser.add_argument("--faultless", action="store_true", help="no noise and no blur")
    given = parser.parse_args()
    detectors, rows, tiles = {}, [], {}
    with ExitStack() as stack:
        if given.detr:
            as_drawn = ModelInput(width=WIDTH, height=HEIGHT)
            detectors["DETR"] = boxes_of(Network(given.detr, as_drawn, preset="detr"))
        if given.ssd:
            detectors["SSD"] = boxes_of(Network(given.ssd, preset="ssd"))
        if given.mediapipe:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            child = subprocess.Popen([given.mediapipe, "-c", MEDIAPIPE], **pipes)
            detectors["MediaPipe"] = mediapipe_in(stack.enter_context(child))
        for row, colour, box in frames(given.poses, given.cameras, given.faultless):
            for name, detect in detectors.items():
                if name != "DETR" or row["pose"] >= given.poses - DETR_POSES:
                    seen = any(overlap(box, found) > OVERLAP for found in detect(colour))
                    rows.append(row | {"detector": name, "seen": 100 * seen})
            if row["pose"] < 30 and row["camera"] == given.cameras[0]:
                tiles[row["body"], row["pose"]] = close_up(colour, box)
    if given.sheet:
        shown = [
            tile for (body, pose), tile in sorted(tiles.items()) if body == "lifelike" or pose < 10
        ]
        sheet = np.vstack([np.hstack(shown[n : n + 10]) for n in range(0, len(shown) - 9, 10)])
        Image.fromarray(sheet).save(given.sheet)
    if rows:
        table = pd.DataFrame(rows)
        table = pd.concat([table, table.assign(posture="all")])
        for camera, part in table.groupby("camera", sort=False):
            rates = part.pivot_table("seen", "posture", ["detector", "body"]).round().astype(int)
            print(f"\nPer cent seen by the camera '{camera}':")
            print(rates.loc[[*POSTURES, "all"]].to_string())


if __name__ == "__main__":
    main()
