# The background is learnt while the cell runs.
version: 1
name: learnt_background

subject:
  kind: cell
  tick: 0.1
  max_seconds: 30
  shipped_fixtures: false
  fixtures:
    column: {centre: [0, 0, 0.45], size: [0.24, 0.24, 0.9]}
    infeed: {centre: [-0.55, 0.45, 0.8], size: [0.4, 0.7, 0.06]}
    shelf: {centre: [0.72, 0, 0.78], size: [0.35, 0.6, 0.05]}
  robot:
    position: [0, 0, 0.9]
    programme:
      steps:
        - {at: [-0.45, 0.4, 1.2], speed: 0.55}
        - {at: [-0.45, 0.4, 1.0], speed: 0.3}
        - {wait: 0.4}
        - {at: [0.1, 0.55, 1.25], speed: 0.55}
        - {at: [0.72, 0.05, 1.1], speed: 0.55}
        - {wait: 0.4}
        - {at: [0.1, 0.55, 1.25], speed: 0.55}
  people:
    packer:
      body: capsules
      roams: {entrances: [[-4, 1], [3, -3], [1, 4]]}
  sensors:
    east: {kind: scanner, position: [0.2, 0, 0.17], yaw: 0, fov: 240, beams: 161, range: 7, rate: 10}
    west: {kind: scanner, position: [-0.2, 0, 0.17], yaw: 180, fov: 240, beams: 161, range: 7, rate: 10}
  system: {kind: reference, perception: "palletiser:Learning", controller: "palletiser:Monitor"}

search:
  budget: 150
