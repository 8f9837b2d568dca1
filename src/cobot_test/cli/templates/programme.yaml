# A cell of your own: a robot that repeats its programme, people, sensors, and your Python class as
# the system under test. This runs as it is; a line such as "# key: value" is a setting that you may
# add. Lengths are in metres, with the floor at z = 0. "cobot-test preview" draws the cell.
version: 1

# What varies between scenarios. Any value under "subject" can, by its dotted key.
features:
  robot.phase: {min: 0, max: 1}   # the share of the cycle at which an episode begins
  people.operator.speed: {min: 0.5, max: 1.6, unit: m/s}
  people.operator.start.y: {min: -3.5, max: 3.5, unit: m}
  people.operator.does.1.walk.y: {min: -1, max: 1, unit: m}
  # sensors.corner.delay: {min: 0, max: 0.3, unit: s}

subject:
  kind: cell
  max_seconds: 20
  shipped_fixtures: false
  # A box, or a file from CAD, such as {file: lathe.glb, position: [0, 2, 0], scale: 0.001}.
  fixtures:
    pedestal: {centre: [0, 0, 0.4], size: [0.3, 0.3, 0.8]}
    bench: {centre: [0.6, 0.7, 0.35], size: [0.4, 0.4, 0.7]}

  robot:
    position: [0, 0, 0.8]   # a UR5e; for your own arm add "file: arm.urdf" and "tip: tool0"
    # deceleration: 3.3     # what it really achieves, in m/s²
    programme:
      repeat: true
      steps:
        - {joints: [-0.9, -1.2, 1.5, -1.87, -1.57, 0], speed: 0.8}   # rad/s of the leading joint
        - {at: [0.55, 0.1, 0.9], speed: 0.25}                        # a straight line, in m/s
        - {wait: 1}

  people:
    operator:
      start: [4, 0]
      # vest: true
      does:
        - {walk: [1.2, 0]}   # round the fixtures
        - {reach: [0.7, 0, 0.9], seconds: 1}
        - {crouch: 1}
        - leave

  sensors:
    corner: {kind: camera, position: [3, -3, 2.7], look_at: [0.8, 0, 0.8], width: 160, height: 120, rate: 10}
    floor: {kind: scanner, position: [0.2, 0, 0.3], yaw: 0, fov: 270, rate: 20}
    # gate: {kind: curtain, start: [2.5, -1], end: [2.5, 1], rate: 20}

  system:
    kind: python
    call: my_guard:MyGuard         # the module beside this file, and the class in it
    options: {stop_distance: 1.4}  # its constructor's keyword arguments
    latency: 0.1                   # time stands still while it runs: say what it takes on the robot

search:
  strategy: discover   # or random, sobol, ga, ...
  budget: 60           # scenarios; raise it and run again to go on
  seed: 0
