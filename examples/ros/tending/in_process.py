"""The two nodes' logic as one Python system: `{kind: python, call: "in_process:Guard"}`."""

import numpy as np
from logic import ARM_FRAMES, Ssd, below_pixels, legs, speed_scale, vests

from cobot_test.cell import GuardCommand


class Guard:
    def __init__(self, model: str = ""):
        self.find = Ssd(model) if model else vests

    def reset(self, installation):
        self.installation, self.sightings = installation, {}
        self.frames = [installation.robot.frame(name) for name in ARM_FRAMES]

    def step(self, sensors):
        for name in ("left", "right"):
            reading, camera = sensors.readings[name], self.installation.sensors[name]
            if name not in self.sightings or self.sightings[name][0] != reading.stamp:
                boxes = np.reshape(self.find(reading.colour), (-1, 2, 2))
                spots = below_pixels(boxes.mean(axis=1), camera.matrix, reading.pose)
                self.sightings[name] = reading.stamp, spots
        links, scan = (
            self.installation.arm.frames(sensors.joint_positions),
            sensors.readings["floor"],
        )
        arm = [links[number] @ np.append(pose[:, 3], 1) for number, pose in self.frames]
        spots = legs(scan.ranges, scan.angles, scan.pose)
        return GuardCommand(
            sensors.stamp, speed_scale(sensors.stamp, arm, spots, list(self.sightings.values()))
        )
