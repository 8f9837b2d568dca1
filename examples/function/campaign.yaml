version: 1
name: braking
features:
  speed: {min: 0.2, max: 1.5, unit: m/s}
  light: {min: 0.1, max: 1}
  frames_to_confirm: {min: 1, max: 10, type: int}
  clothing: {choices: [hi_vis, blue, dark]}
subject:
  kind: function
  call: braking:evaluate
search: {strategy: ga, budget: 200, seed: 0}
