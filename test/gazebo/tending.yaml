# A small cell with a door, a part and two people, whose sensors are quick to draw.
features:
  robot.phase: {min: 0, max: 1}
  people.operator.speed: {min: 1.1, max: 1.6}
subject:
  kind: cell
  max_seconds: 3.5
  shipped_fixtures: false
  fixtures:
    stand: {centre: [0, 0, 0.4], size: [0.3, 0.3, 0.8]}
    machine: {centre: [0, 1.3, 0.9], size: [1.2, 0.8, 1.8]}
    door: {centre: [0, 0.88, 1.2], size: [0.6, 0.02, 0.7], opens: {slide: [-0.6, 0, 0], seconds: 0.4}}
  robot:
    programme:
      repeat: true
      part: {size: [0.1, 0.1, 0.06]}
      steps:
        - {at: [0.55, -0.2, 1.0], speed: 0.4}
        - {grip: 0.2}
        - {open: door}
        - {at: [0.2, 0.6, 1.1], speed: 0.4}
        - {release: 0.2}
        - {close: door}
  people:
    operator: {start: [4, 0], does: [{walk: [1.2, 0]}, {bend: 3}]}
    visitor: {start: [-3, -3], does: [{walk: [2, -3]}]}
  sensors:
    corner: {kind: camera, position: [3, -3, 2.7], look_at: [0, 0, 0.8], width: 32, height: 24, rate: 10}
    floor: {kind: scanner, position: [0.3, 0, 0.3], fov: 80, beams: 81, rate: 5}
  system: {perception: ideal}
search: {strategy: random, budget: 3}
