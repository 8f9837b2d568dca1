"""A guard as a ZeroMQ server. It needs pyzmq and NumPy, and nothing of cobot_test.

It stops the arm when anything new shows near it in the depth image. Not safety-rated.
Usage: python guard.py tcp://127.0.0.1:5555
"""

import json
import sys

import numpy as np
import zmq

STOP_DISTANCE = 0.9  # m


class Guard:
    def __init__(self, reset, images):
        self.episode = reset["episode"]
        camera = reset["camera"]
        columns, rows = np.meshgrid(range(camera["width"]), range(camera["height"]))
        pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1).reshape(-1, 3)
        self.rays = pixels @ np.linalg.inv(camera["matrix"]).T @ np.transpose(camera["rotation"])
        self.eye = np.array(camera["position"])
        # From the empty cell, and not from the first frame, in which someone may already stand.
        self.background = np.frombuffer(images[reset["empty"]["camera"]["depth"] - 1], "<f4")

    def step(self, step, depth):
        new = depth < self.background - 0.15
        distances = distance_to(np.array(step["arm"]), self.eye + depth[new, None] * self.rays[new])
        # What lies on the arm is the arm.
        near = ((distances > 0.05) & (distances < STOP_DISTANCE)).any()
        return 0.0 if near else 1.0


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
            socket.send_json({"episode": guard.episode, "version": "1"})
        else:
            scale = guard.step(request, depth=np.frombuffer(images[1], "<f4"))
            socket.send_json({"episode": guard.episode, "scale": scale})


if __name__ == "__main__":
    serve(sys.argv[1])
