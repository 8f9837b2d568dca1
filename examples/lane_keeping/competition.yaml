# A generator that was written for the SBFT competition. It makes the roads, so no feature does.
version: 1
features:
  grip: {min: 0.8, max: 0.8}
subject:
  kind: road
  driver: map
search:
  strategy: competition
  budget: 100
  settings:
    competition: {call: "wiggle:Wiggle"}
