# A person comes to the robot's bench from any side, at up to a brisk walk, under a shelf that hides
# part of the floor from the camera. The arm should slow down as they near it, and then stop.
version: 1
name: shared_workbench

features:
  light_r: {min: 0.2, max: 1}
  light_g: {min: 0.2, max: 1}
  light_b: {min: 0.2, max: 1}
  human_speed: {min: 0.3, max: 1.6, unit: m/s}
  robot_speed: {min: 0.1, max: 0.8, unit: m/s}
  human_wait: {min: 0, max: 5, unit: s}
  robot_wait: {min: 0, max: 5, unit: s}
  clothing: {choices: [light, white, hi_vis, grey, red, dark]}
  person.approach: {min: -60, max: 60, unit: deg}
  person.height: {min: 1.55, max: 1.95, unit: m}
  fixtures.shelf.centre.x: {min: 1.1, max: 2.1, unit: m}
  fixtures.shelf.size.x: {min: 0.05, max: 0.8, unit: m}
  camera_delay: {min: 0, max: 0.2, unit: s}
  dropped_frames: {min: 0, max: 0.3}

subject:
  kind: cell
  max_seconds: 30
  conditions: {human_speed: 0.8, robot_speed: 0.4, human_wait: 1, robot_wait: 2}
  camera: {position: [1.3, 0, 3.8], look_at: [1.3, 0, 0]}
  shipped_fixtures: false
  fixtures:
    bench: {centre: [0.3, 0, 0.375], size: [1.0, 0.7, 0.75], colour: [0.28, 0.29, 0.31]}
    pedestal: {centre: [0, 0, 0.775], size: [0.3, 0.3, 0.05], colour: [0.16, 0.17, 0.18]}
    tray: {centre: [0.15, -0.55, 0.375], size: [0.4, 0.4, 0.75], colour: [0.15, 0.45, 0.25]}
    shelf: {centre: [2.1, 0, 2.2], size: [0.05, 1.6, 0.04], colour: [0.28, 0.29, 0.31]}
  robot:
    waypoints:
      - {name: home, at: [0.1, 0.5, 1.05]}
      - {name: above, at: [0.6, 0, 0.95]}
      - {name: pick, at: [0.6, 0, 0.8]}
      - {name: lift, at: [0.6, 0, 0.95]}
      - {name: tray, at: [0.15, -0.55, 0.9]}
  person:
    start: [3.2, -0.18]
    carry_to: [1.0, 0]
  system:
    kind: reference
    perception: cnn
    model: shared_workbench.tflite   # made by `cobot-test train shared_workbench`
    mode: ssm
    stop: {top_speed: 0.9}

search:
  strategy: discover
  budget: 400
  seed: 0
