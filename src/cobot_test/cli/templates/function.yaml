# Any Python function as the subject: it may call a simulator of your own. This runs as it is; a
# line such as "# key: value" is a setting that you may add.
version: 1

# What varies between scenarios. The function gets one value for each.
features:
  speed: {min: 0.2, max: 2.0, unit: m/s}
  delay: {min: 0.05, max: 0.5, unit: s}
  floor: {choices: [dry, dusty, wet]}
  # pallets: {min: 0, max: 3, type: int}

# Scenarios that break one of these cannot exist, and are not run.
# constraints:
#   - speed * delay < 0.9

subject:
  kind: function
  call: my_subject:evaluate   # the module beside this file, and the function in it
  # timeout: 60               # seconds for one scenario
  # deterministic: false      # if a scenario can end differently each time

search:
  strategy: discover   # or random, sobol, ga, ...
  budget: 200          # scenarios; raise it and run again to go on
  seed: 0
