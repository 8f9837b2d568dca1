"""What the two nodes compute, with no ROS in it. None of this is safety-rated."""

import numpy as np

# The footprints that the scanner may see: x from, x to, y from, y to.
FIXTURES = np.array(
    [[-5, 5, 1.7, 2], [-1, 1, 0.4, 2], [0.27, 0.97, -0.65, 0.25], [-0.3, 0.3, -0.3, 0.3]]
)
ARM_FRAMES = ("shoulder_link", "wrist_1_link", "tool0")
CHEST = 1.1  # m; the height at which the middle of a box is taken to be
STOP, FREE = 2.2, 3.0  # m from the arm within which it stands, and beyond which it runs freely
STALE = 0.25  # s after which a camera's detections are too old to go on with


def vests(rgb):
    """One box round all that is as yellow or orange as a vest: left, top, right, bottom."""
    red, green, blue = rgb[::4, ::4].astype(int).transpose(2, 0, 1)
    rows, columns = np.nonzero((green > 2.5 * blue + 10) & (red > 2.5 * blue + 10))
    if len(rows) < 4:
        return []
    return [4.0 * np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])]


class Ssd:
    """The boxes of people, from a TensorFlow Lite SSD that was trained on COCO."""

    def __init__(self, path):
        from ai_edge_litert.interpreter import Interpreter

        self.model = Interpreter(str(path), num_threads=1)
        self.model.allocate_tensors()

    def __call__(self, rgb):
        [given] = self.model.get_input_details()
        (height, width), (rows, columns) = rgb.shape[:2], given["shape"][1:3]
        small = rgb[np.arange(rows) * height // rows][:, np.arange(columns) * width // columns]
        self.model.set_tensor(given["index"], small[None])
        self.model.invoke()
        outputs = self.model.get_output_details()[:3]
        boxes, classes, scores = (self.model.get_tensor(output["index"])[0] for output in outputs)
        people = boxes[(classes == 0) & (scores > 0.5)]
        return list(people[:, [1, 0, 3, 2]] * np.array([width, height, width, height]))


def below_pixels(pixels, k, pose):
    """The spots of the floor on which people stand whose middles are at these pixels."""
    rays = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(k).T @ pose[:3, :3].T
    return (pose[:3, 3] + rays * (CHEST - pose[2, 3]) / np.minimum(rays[:, 2:], -0.01))[:, :2]


def legs(ranges, angles, pose):
    """The spots at which a scanner sees something that is no fixture."""
    seen = np.isfinite(ranges)
    local = ranges[seen, None] * np.column_stack([np.cos(angles[seen]), np.sin(angles[seen])])
    spots = local @ pose[:2, :2].T + pose[:2, 3]
    inside = (spots[:, None] >= FIXTURES[:, ::2]) & (spots[:, None] <= FIXTURES[:, 1::2])
    return spots[~inside.all(axis=2).any(axis=1)]


def speed_scale(now, arm, spots, sightings):
    """In tenths. `sightings` has each camera's newest time and spots."""
    if not sightings or any(now - time > STALE for time, _ in sightings):
        return 0.0
    people = np.vstack([spots, *(seen for _, seen in sightings)])
    nearest = np.linalg.norm(people[:, None] - np.array(arm)[:, :2], axis=2).min(initial=FREE + 1)
    return float(np.clip(np.floor(10 * (nearest - STOP) / (FREE - STOP)) / 10, 0, 1))
