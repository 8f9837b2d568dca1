# The cell with your own Python class as the system under test. This runs as it is; a line such as
# "# key: value" is a setting that you may add. "cobot-test init --kind cell" shows the cell's.
version: 1

# What varies between scenarios. The search looks for the values that endanger the person.
features:
  human_speed: {min: 0.2, max: 1.6, unit: m/s}
  robot_speed: {min: 0.1, max: 0.5, unit: m/s}
  human_wait: {min: 0, max: 5, unit: s}
  robot_wait: {min: 0, max: 8, unit: s}
  # depth_holes: {min: 0, max: 0.5}
  # dropped_frames: {min: 0, max: 0.3}

subject:
  kind: cell
  max_seconds: 40
  # An ordinary day. The preflight starts from it, and causes are told as departures from it.
  conditions: {human_speed: 0.5, robot_speed: 0.25, human_wait: 1, robot_wait: 3}
  system:
    kind: python
    call: my_guard:MyGuard         # the module beside this file, and the class in it
    options: {stop_distance: 0.9}  # its constructor's keyword arguments
    latency: 0.1                   # time stands still while it runs: say what it takes on the robot
    # watchdog: 0.5                # with no new command for this long, the arm stops

search:
  strategy: discover   # or random, sobol, ga, ...
  budget: 60           # scenarios; raise it and run again to go on
  seed: 0
