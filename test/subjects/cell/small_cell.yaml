# A small cell with a programme, for tests. It needs no data, and its pictures are tiny.
features:
  robot.phase: {min: 0, max: 1}
  people.operator.speed: {min: 0.5, max: 1.6}
  people.operator.start.y: {min: -3, max: 3}
subject:
  kind: cell
  max_seconds: 6
  shipped_fixtures: false
  fixtures:
    pedestal: {centre: [0, 0, 0.4], size: [0.3, 0.3, 0.8]}
  robot:
    programme:
      steps:
        - {joints: [-0.9, -1.2, 1.5, -1.87, -1.57, 0], speed: 0.8}
        - {joints: [0.9, -1.2, 1.5, -1.87, -1.57, 0], speed: 0.8}
        - {wait: 0.5}
  people:
    operator:
      body: capsules
      start: [3.4, 0]
      does: [{walk: [0.95, 0]}, {stand: 1}]
  sensors:
    left: {kind: camera, position: [3, -3, 2.7], look_at: [1, 0, 0.8], width: 96, height: 72, rate: 10}
    floor: {kind: scanner, position: [0.2, 0, 0.3], fov: 270, beams: 271, rate: 20}
  system: {perception: ideal}
search: {strategy: random, budget: 4}
