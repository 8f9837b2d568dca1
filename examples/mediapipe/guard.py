"""A guard on MediaPipe's pose detector, as a ZeroMQ server in an environment of its own.

People are what is new in the depth image within the box round a pose, and what is new to a
scanner. MediaPipe finds at most one person in an image. Not safety-rated.
Usage: python guard.py tcp://127.0.0.1:5555
"""

import json
import sys

import mediapipe
import numpy as np
import zmq

NEW = 0.07  # m by which a point must be nearer than in the empty cell, and clear of the arm
LEG_TO_BODY = 0.35  # m that a body reaches beyond the legs which a scanner sees
BUFFER = 0.9  # m beyond the zone: a margin, and what person and arm travel until a stop acts
RESUME_AFTER = 0.5  # s
STRIDE = 8  # pixels between the depth readings that are used

# Without tracking from frame to frame, one detector serves every camera and episode.
detector = mediapipe.solutions.pose.Pose(static_image_mode=True)


class Guard:
    def __init__(self, reset, images):
        self.episode, self.sensors = reset["episode"], reset["sensors"]
        self.stop_within = np.polyval(reset["zone"][::-1], reset["top_speed"] or 0.5) + BUFFER
        self.empty = {name: self.distances(name, r, images) for name, r in reset["empty"].items()}
        self.found, self.stopped_at = {}, -np.inf

    def step(self, step, images):
        arm = np.array(step["arm"])
        for name, reading in step["readings"].items():
            if self.found.get(name, (None,))[0] != reading["stamp"]:
                look = self.camera if self.sensors[name]["kind"] == "camera" else self.scanner
                self.found[name] = reading["stamp"], look(name, reading, images, arm)
        people = np.vstack([columns for _, columns in self.found.values()])
        heights = np.linspace(people[:, 3:6], people[:, :3], 6).reshape(-1, 3)
        if (distance_to(arm, heights) - np.tile(people[:, 6], 6) < self.stop_within).any():
            self.stopped_at = step["stamp"]
        scale = float(step["stamp"] - self.stopped_at > RESUME_AFTER)
        return {"scale": scale, "detections": people.round(3).tolist()}

    def distances(self, name, reading, images):
        """A camera's depth image or a scanner's ranges, with NaN for no reading."""
        if "ranges" in reading:
            return np.array(reading["ranges"], float)
        shape = self.sensors[name]["height"], self.sensors[name]["width"]
        return np.frombuffer(images[reading["depth"] - 1], "<f4").reshape(shape)

    def camera(self, name, reading, images, arm):
        depth = self.distances(name, reading, images)
        colour = np.frombuffer(images[reading["colour"] - 1], "u1").reshape(*depth.shape, 3)
        if not (pose := detector.process(colour).pose_landmarks):
            return np.empty((0, 7))
        marks = np.array([(mark.y, mark.x) for mark in pose.landmark]) * depth.shape
        rows, columns = np.mgrid[: depth.shape[0] : STRIDE, : depth.shape[1] : STRIDE]
        low, high = marks.min(axis=0) - 2 * STRIDE, marks.max(axis=0) + 2 * STRIDE
        inside = (low[0] < rows) & (rows < high[0]) & (low[1] < columns) & (columns < high[1])
        at = rows[inside], columns[inside]
        pixels = np.column_stack([*at[::-1], np.ones_like(at[0])])
        local = depth[at][:, None] * pixels @ np.linalg.inv(self.sensors[name]["matrix"]).T
        return as_people(local[is_new(depth[at], self.empty[name][at])], reading, arm, 0.1)

    def scanner(self, name, reading, images, arm):
        ranges, angles = self.distances(name, reading, images), np.array(reading["angles"])
        local = ranges[:, None] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        people = as_people(local[is_new(ranges, self.empty[name])], reading, arm, LEG_TO_BODY)
        people[:, 2] = 1.8 - LEG_TO_BODY
        return people


def is_new(distances, empty):
    return np.isfinite(distances) & ~(distances > empty - NEW)


def as_people(local, reading, arm, radius):
    """Columns down to the floor, from the points in a sensor's frame that are not of the arm."""
    pose = np.array(reading["pose"])
    points = local @ pose[:, :3].T + pose[:, 3]
    points = points[distance_to(arm, points) > NEW]
    return np.column_stack([points, points * (1, 1, 0), np.full(len(points), radius)])


def distance_to(capsules, points):
    """From each point to the nearest capsule's surface."""
    axes, offsets = capsules[:, 3:6] - capsules[:, :3], points[:, None] - capsules[:, :3]
    along = (offsets * axes).sum(-1) / np.maximum((axes * axes).sum(-1), 1e-12)
    across = offsets - along.clip(0, 1)[..., None] * axes
    return (np.linalg.norm(across, axis=-1) - capsules[:, 6]).min(axis=1)


def serve(address):
    socket = zmq.Context().socket(zmq.REP)
    socket.bind(address)
    while True:
        header, *images = socket.recv_multipart()
        request = json.loads(header)
        if request["type"] == "reset":
            guard = Guard(request, images)
            socket.send_json({"episode": guard.episode})
        else:
            socket.send_json({"episode": guard.episode, **guard.step(request, images)})


if __name__ == "__main__":
    serve(sys.argv[1])
