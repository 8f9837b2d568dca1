# Three forklifts share a lane. The tests cover every pair of events in the Petri net of Lill and
# Saglietti: once in clean air, and once in conditions that can mislead the obstacle sensors.
version: 1
name: forklifts

features:
  dust: {min: 0, max: 1}
  glare: {min: 0, max: 1}
  reflectivity: {min: 0.2, max: 1}
  radio_loss: {min: 0, max: 0.25}
  jitter: {min: 0, max: 1}        # varies the order of turns that no test has planned

subject:
  kind: forklifts
  missions: 1:5,4:1,5:2           # each robot's start and target
  segments: 5
  net: {call: forklifts}          # or module:name
  controller: {call: reference}   # or module:Class

search:
  strategy: petri
  budget: 1000
  seed: 0
  settings:
    petri: {criterion: event_pairs, rounds: 2, fill: nominal_first}
