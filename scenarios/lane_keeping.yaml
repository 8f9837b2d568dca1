# A car must keep its lane on roads of six sections, each with a curvature (left is positive) and a
# length. The rules are those of the SBFT competition; the car is not BeamNG's.
version: 1
name: lane_keeping

features:
  curve_1: {min: -0.065, max: 0.065, unit: 1/m}
  length_1: {min: 10, max: 30, unit: m}
  curve_2: {min: -0.065, max: 0.065, unit: 1/m}
  length_2: {min: 10, max: 30, unit: m}
  curve_3: {min: -0.065, max: 0.065, unit: 1/m}
  length_3: {min: 10, max: 30, unit: m}
  curve_4: {min: -0.065, max: 0.065, unit: 1/m}
  length_4: {min: 10, max: 30, unit: m}
  curve_5: {min: -0.065, max: 0.065, unit: 1/m}
  length_5: {min: 10, max: 30, unit: m}
  curve_6: {min: -0.065, max: 0.065, unit: 1/m}
  length_6: {min: 10, max: 30, unit: m}

subject:
  kind: road
  driver: camera   # or map, or your own module:Class

search:
  strategy: discover   # or angles, shapes or vae
  budget: 400
  seed: 0
