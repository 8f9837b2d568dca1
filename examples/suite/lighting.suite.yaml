# Failures that must stay fixed. Run them with 'cobot-test check', pytest or colcon test.
# A colour threshold fails these, and the shipped network must not.
suite: 1
campaign:
  name: lighting
  features:
    light_r: {min: 0.4, max: 1.0}
    light_b: {min: 0.4, max: 1.0}
    human_wait: {min: 0.0, max: 6.0, type: int, unit: s}
    robot_wait: {min: 0.0, max: 6.0, type: int, unit: s}
  subject:
    kind: cell
    conditions:
      human_speed: 0.5
      robot_speed: 0.4
cases:
  - name: cause-1-shrunk
    about: the person was not detected as they came near, when blue light is below 0.67 and the person's arrival after the robot's is below 4 s and the light's brightness is above 0.596
    features:
      light_r: 0.8
      light_b: 0.5469354214146733
      human_wait: 3
      robot_wait: 3
    seed: 827952925
  - name: test-5
    about: the person was not detected as they came near, when blue light is below 0.67 and the person's arrival after the robot's is below 4 s and the light's brightness is above 0.596
    features:
      light_r: 0.9639903252944351
      light_b: 0.5469354214146733
      human_wait: 6
      robot_wait: 6
    seed: 1275458796
found_with:
  subject:
    simulator: mujoco
    simulators: {}
    tick: 0.05
    max_seconds: 120.0
    shortcuts: true
    conditions: {light_r: 0.8, light_g: 0.8, light_b: 0.8, human_speed: 0.5, human_wait: 22.0, robot_wait: 25.0, clothing: light, camera_noise: 0.0, camera_blur: 0.0, camera_delay: 0.0, dropped_frames: 0.0, depth_min: 0.0, depth_max: 100.0, depth_holes: 0.0, attack: pgd, attack_epsilon: 0.0}
    camera: {delay: 0.0, dropped: 0.0, dead_from: 86400.0, frozen_from: 86400.0, kind: camera, noise: 0.0, blur: 0.0, exposure: 0.0, glare: 0.0, glare_at: [0.5, 0.25], motion_blur: 0.0, depth_min: 0.0, depth_max: 100.0, depth_holes: 0.0, depth_noise: 0.0, depth_baseline: 0.0}
    robot: {phase: 0.0}
    box: {size: [0.1, 0.1, 0.1], colour: [0.72, 0.5, 0.25], mass: 0.5}
    person: {height: 1.75, start: [2.9, -0.18], via: [], stand: [1.15, -0.18], carry_to: null, approach: 0.0, colour: null}
    zone: {human_speed: 1.6, reaction_time: 0.1, deceleration: 3.3333333333333335, intrusion: 0.128, human_uncertainty: 0.05, robot_uncertainty: 0.01}
    contact: {robot_mass: null, clamping: true}
    oracle: {rule: strict, still_speed: 0.01, cap: 2.0, near: 1.0}
    requirements: {}
    kind: cell
    system: {kind: reference, mode: srms, silence: 1.0}
    adversary: {goal: hide, steps: 10, model: null, model_input: {layout: auto, channels: rgb, range: null, mean: [0.0], std: [1.0], width: null, height: null}, model_output: {meaning: probabilities, person: null, layout: auto, tensor: null, scores: null, classes: null, activation: null, coordinates: null, units: null}}
  features:
    light_r: {min: 0.4, max: 1.0}
    light_b: {min: 0.4, max: 1.0}
    human_wait: {min: 0.0, max: 6.0}
    robot_wait: {min: 0.0, max: 6.0}
