# A robot arm and a person reach for the same box. A camera and a neural network should stop the
# arm in time. Features and ranges are those of Adigun et al.
version: 1
name: pick_and_place

features:
  light_r: {min: 0, max: 1}
  light_g: {min: 0, max: 1}
  light_b: {min: 0, max: 1}
  human_speed: {min: 0.1, max: 0.5, unit: m/s}
  robot_speed: {min: 0.05, max: 0.5, unit: m/s}
  human_wait: {min: 1, max: 50, type: int, unit: s}
  robot_wait: {min: 1, max: 50, type: int, unit: s}

subject:
  kind: cell
  simulator: mujoco
  system:
    kind: reference
    perception: cnn   # or colour, or ideal
    latency: 0.1      # seconds from a frame to its command

search:
  strategy: discover
  budget: 400
  seed: 0
