version: 1
name: own_strategy
features:
  speed: {min: 0.2, max: 1.5, unit: m/s}
  latency: {min: 0.05, max: 0.4, unit: s}
  seen_at: {min: 1, max: 4, unit: m}
subject:
  kind: function
  call: stopping:evaluate
search:
  strategy: climb:Climb   # looked up beside this file first
  budget: 200
  settings:
    climb:Climb: {step: 0.2}
