version: 1
name: zmq_guard
features:
  human_speed: {min: 0.2, max: 1.6, unit: m/s}
  robot_speed: {min: 0.1, max: 0.5, unit: m/s}
  human_wait: {min: 1, max: 10, type: int, unit: s}
  robot_wait: {min: 1, max: 10, type: int, unit: s}
subject:
  kind: cell
  system:
    kind: zmq
    command: "{python} guard.py {address}"   # or "node guard.mjs {address}"
    version: "1"
    teach_in: true   # each reset brings the readings of the empty cell
    latency: 0.1
search: {budget: 60}
