# A scanner was knocked askew and taught again, and on one side its beams end on the floor.
version: 1
name: bent_bracket

subject:
  kind: cell
  tick: 0.1
  max_seconds: 30
  shipped_fixtures: false
  fixtures:
    wall: {centre: [0, 1.95, 1.25], size: [14, 0.1, 2.5]}
    bed: {centre: [0, 0.8, 0.4], size: [0.7, 2.2, 0.8]}
    press: {centre: [0, 1.35, 1.45], size: [0.7, 1.1, 1.3]}
    shutter: {centre: [0, 0.78, 1.1], size: [0.6, 0.02, 0.5], opens: {slide: [0, 0, 0.5], seconds: 0.8}}
    blanks: {centre: [0.55, 0.35, 0.78], size: [0.4, 0.4, 0.04]}
    finished: {centre: [-0.55, 0.35, 0.48], size: [0.4, 0.4, 0.04]}
  robot:
    position: [0, 0, 0.8]
    programme:
      steps:
        - {at: [0.58, 0.28, 1.1], speed: 0.6}
        - {at: [0.58, 0.28, 0.9], speed: 0.3}
        - {wait: 0.3}
        - {at: [0.3, 0.52, 1.1], speed: 0.5}
        - {open: shutter}
        - {at: [0, 0.6, 1.0], speed: 0.4}
        - {at: [-0.3, 0.52, 1.1], speed: 0.4}
        - {close: shutter}
        - {at: [-0.6, 0.28, 0.95], speed: 0.5}
        - {at: [-0.6, 0.28, 0.6], speed: 0.45}
        - {wait: 0.3}
        - {at: [-0.6, 0.28, 1.0], speed: 0.5}
        - {at: [0, 0.52, 1.15], speed: 0.6}
  people:
    setter:
      body: capsules
      roams: {entrances: [[4.5, 1], [0.5, -4.5], [-4.5, -0.5]]}
  sensors:
    right: {kind: scanner, position: [0.39, -0.34, 0.12], yaw: -45, roll: -7, fov: 270, beams: 217, range: 5.5, rate: 10}
    left: {kind: scanner, position: [-0.39, -0.34, 0.12], yaw: -135, fov: 270, beams: 217, range: 5.5, rate: 10}
  system: {kind: reference, perception: "press:Field", controller: "press:Interlock"}

search:
  budget: 150
