# A driver and a simulator of your own, on roads of three sections and in varying light.
version: 1
features:
  curve_1: {min: -0.065, max: 0.065, unit: 1/m}
  curve_2: {min: -0.065, max: 0.065, unit: 1/m}
  curve_3: {min: -0.065, max: 0.065, unit: 1/m}
  light: {min: 0.2, max: 1.2}
subject:
  kind: road
  driver: own_parts:LineFollower
  driver_options: {gain: 0.5}
  sensors: camera
  simulator: own_parts:RailCar
search: {budget: 100}
