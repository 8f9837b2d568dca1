"""The kinds of sensor that a workplace can have."""

from cobot_test.world.sensors.camera import Camera

Sensor = Camera
