# A Franka Panda, with seven joints, from its own URDF and meshes:
#   pip install example-robot-data
#   cobot-test preview examples/robot/panda.yaml
#   cobot-test run examples/robot/panda.yaml --out results/panda
version: 1
name: panda

features:
  light_r: {min: 0, max: 1}
  light_g: {min: 0, max: 1}
  light_b: {min: 0, max: 1}
  human_speed: {min: 0.2, max: 0.8, unit: m/s}
  robot_speed: {min: 0.1, max: 0.5, unit: m/s}
  human_wait: {min: 0, max: 6, unit: s}
  robot_wait: {min: 0, max: 8, unit: s}
  robot.deceleration: {min: 2, max: 5, unit: m/s²}

subject:
  kind: cell
  max_seconds: 40
  conditions: {human_wait: 1, robot_wait: 5}
  robot:
    file: package://example-robot-data/robots/panda_description/urdf/panda.urdf
    tip: panda_hand_tcp
    position: [0, 0, 0.8]
    posture: [1.2, 0, 0, -2, 0, 2, 0.8]
    waypoints:
      - {name: home, at: [0.15, 0.5, 1.05]}
      - {name: above, at: [0.6, 0, 0.95]}
      - {name: pick, at: [0.6, 0, 0.8]}
      - {name: lift, at: [0.6, 0, 0.95]}
      - {name: bucket, at: [0.52, -0.5, 0.95]}
  system:
    perception: colour   # the shipped network knows only the UR5e; see `cobot-test train`
  requirements:
    stops_in_time: always(intrusion implies eventually[0:0.3](not moving))
    keeps_its_speed: always(tool_speed < 0.6)

search:
  budget: 100
