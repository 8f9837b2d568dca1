# A Universal Robots UR10, from a third party's URDF and meshes, loads a lathe from a trolley. The
# lathe, the fence and the trolley come from CAD files. A floor scanner guards the open front, and a
# camera that looks for high-visibility clothes covers what the trolley hides from it.
#   pip install example-robot-data
#   cobot-test preview examples/lathe_cell/campaign.yaml
#   cobot-test run examples/lathe_cell/campaign.yaml
version: 1
name: lathe_cell

features:
  robot.phase: {min: 0, max: 1}
  people.fitter.start.y: {min: -4, max: 0, unit: m}
  people.fitter.speed: {min: 0.6, max: 1.6, unit: m/s}
  people.fitter.vest: {choices: [true, false]}
  people.fitter.does.1.walk.x: {min: -1, max: 2, unit: m}
  people.fitter.does.1.walk.y: {min: -1.6, max: -0.4, unit: m}

subject:
  kind: cell
  max_seconds: 25
  shipped_fixtures: false
  fixtures:
    pedestal: {centre: [0, 0, 0.35], size: [0.4, 0.4, 0.7]}
    lathe: {file: lathe.glb, position: [0, 1.2, 0], scale: 0.001}
    fence: {file: fence.stl, colour: [0.85, 0.68, 0.1]}
    trolley: {file: trolley.obj, position: [0.9, -0.4, 0], colour: [0.6, 0.16, 0.12]}
  robot:
    file: package://example-robot-data/robots/ur_description/urdf/ur10_robot.urdf
    tip: tool0
    position: [0, 0, 0.7]
    gripper: {length: 0.16}
    programme:
      part: {size: [0.12, 0.06, 0.06], colour: [0.7, 0.55, 0.25], mass: 2}
      steps:
        - {at: [0.9, -0.4, 1.1], speed: 0.6}
        - {at: [0.9, -0.4, 0.78], speed: 0.25}
        - {grip: 0.4}
        - {at: [0.9, -0.4, 1.2], speed: 0.4, blend: 0.1}
        - {at: [0.6, 0.6, 1.25], speed: 0.6, blend: 0.2}
        - {at: [-0.2, 1.05, 1.15], speed: 0.5}
        - {release: 0.4}
        - {at: [0.6, 0.6, 1.25], speed: 0.6}
        - {wait: 2}
  people:
    fitter:
      start: [4.5, -2]
      clothes: overalls
      overalls_colour: [0.3, 0.3, 0.3]
      vest: true
      helmet: true
      helmet_colour: white
      does:
        - {walk: [1.6, -0.6]}
        - {reach: [1.1, -0.5, 0.8], seconds: 1}
        - {crouch: 1}
        - leave
  sensors:
    overhead: {kind: camera, position: [0.5, -3.4, 3.2], look_at: [1, -0.4, 0.8], fov: 65, width: 320, height: 240, rate: 12.5}
    floor: {kind: scanner, position: [0, -0.25, 0.3], yaw: -90, fov: 190, beams: 381, range: 5, rate: 25}
  system:
    kind: reference
    perception: colour

search:
  budget: 60
