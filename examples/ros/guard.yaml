# A ROS 2 node that stops the arm is the system under test. docs/ros-stack.md walks through it.
version: 1
name: ros_guard

features:
  light_r: {min: 0, max: 1}
  light_g: {min: 0, max: 1}
  light_b: {min: 0, max: 1}
  human_speed: {min: 0.3, max: 0.5, unit: m/s}
  robot_speed: {min: 0.15, max: 0.4, unit: m/s}
  human_wait: {min: 0, max: 4, type: int, unit: s}
  robot_wait: {min: 0, max: 4, type: int, unit: s}

subject:
  kind: cell
  system:
    kind: ros
    command: python3 guard.py --ros-args -p use_sim_time:=true
    version: "1"
    role: guard
    answer: {topic: /stop, type: Bool, stop_when: true}
    reset: /guard/reset
    pacing: lockstep
    latency: 0.1

search: {strategy: random, budget: 40, seed: 0}
