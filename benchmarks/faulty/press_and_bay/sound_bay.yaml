# A light curtain closes a fenced gluing bay, and two scanners inside hold the restart.
version: 1
name: sound_bay

subject:
  kind: cell
  tick: 0.1
  max_seconds: 30
  shipped_fixtures: false
  fixtures:
    back_fence: {centre: [0, 1.9, 1.1], size: [3.85, 0.05, 2.2]}
    left_fence: {centre: [-1.9, -0.25, 1.1], size: [0.05, 4.35, 2.2]}
    right_fence: {centre: [1.9, -0.25, 1.1], size: [0.05, 4.35, 2.2]}
    left_panel: {centre: [-1.55, -2.4, 1.1], size: [0.7, 0.05, 2.2]}
    right_panel: {centre: [1.55, -2.4, 1.1], size: [0.7, 0.05, 2.2]}
    stand: {centre: [0, 0, 0.375], size: [0.26, 0.26, 0.75]}
    jig: {centre: [0, -0.52, 0.8], size: [1, 0.4, 0.05]}
    purge_cup: {centre: [0.55, 0.3, 0.85], size: [0.15, 0.15, 0.1]}
  robot:
    position: [0, 0, 0.75]
    programme:
      steps:
        - {at: [0.55, 0.3, 1.0], speed: 0.6}
        - {wait: 0.6}
        - {at: [0.4, -0.45, 0.92], speed: 0.6}
        - {wait: 0.3}
        - {at: [-0.4, -0.45, 0.92], speed: 0.25}
        - {wait: 0.3}
        - {at: [-0.35, -0.6, 0.92], speed: 0.25}
        - {wait: 0.3}
        - {at: [0.45, -0.4, 1.1], speed: 0.6}
        - {wait: 0.3}
  people:
    loader:
      body: capsules
      roams: {entrances: [[0, -5], [4, -3.5], [-4, -3.5]]}
    inspector:
      body: capsules
      roams: {entrances: [[0, -5], [-4, -3.5]]}
  sensors:
    gate: {kind: curtain, start: [-1.2, -2.4], end: [1.2, -2.4], heights: [0.1, 1.9], spacing: 0.03, rate: 10}
    left: {kind: scanner, position: [-1.82, 1.82, 0.12], yaw: -45, fov: 92, beams: 139, range: 7, rate: 10}
    right: {kind: scanner, position: [1.82, 1.82, 0.12], yaw: -135, fov: 92, beams: 139, range: 7, rate: 10}
  system: {kind: python, call: "bay:Gate"}

search:
  budget: 150
