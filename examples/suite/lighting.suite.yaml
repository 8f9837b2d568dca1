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
