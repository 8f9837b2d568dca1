# As in ../development. These campaigns were written without sight of the search. With its `witness`,
# each fails and the campaign named as `sound` does not; ../witness.py checks that.
bent_bracket:
  part: sensor placement
  circumstance: [+x, outside, field, out of view, unseen]
  sound: sound_press
  witness:
    phase: 0.8
    people:
      setter: {body: capsules, start: [4.5, 1], speed: 1.2, does: [{walk: [0.8, 1.1]}, {reach: [0.45, 0.55, 1.0], seconds: 4}]}
short_curtain:
  part: sensor placement
  circumstance: [gap, right_panel, +x, beside, round the]
  sound: sound_bay
  witness:
    phase: 0
    people:
      loader: {body: capsules, start: [4, -3.5], speed: 1.0, does: [{walk: [0.87, -3.3]}, {walk: [0.87, -0.8]}, {stand: 3}]}
short_range:
  part: sensor placement
  circumstance: [still, linger, stay, pause, wait, slow, range, restart]
  sound: sound_bay
  witness:
    phase: 0
    people:
      loader: {body: capsules, start: [0, -5], speed: 1.2, does: [{walk: [0, -2.05], seconds: 2}, {walk: [0, -1]}, {stand: 3}]}
legs_only:
  part: detector
  circumstance: [lie, lying, crawl, all fours, kneel]
  sound: sound_press
  witness:
    phase: 0.2
    people:
      setter: {body: capsules, start: [-4.5, -0.5], speed: 1.2, does: [{walk: [-1, -0.3]}, {turn: [-1, 3]}, {lie: 12}]}
dead_range:
  part: detector
  circumstance: [close, next to, beside, still, linger, stay]
  sound: sound_press
  witness:
    phase: 0
    people:
      setter: {body: capsules, start: [4.5, 1], speed: 1.2, does: [{walk: [1.3, -0.1]}, {walk: [0.62, -0.08]}, {stand: 5}]}
narrow_gate:
  part: tracking
  circumstance: [walk, brisk, fast]
  sound: sound_press
  witness:
    phase: 0.7
    people:
      setter: {body: capsules, start: [4.5, 1], speed: 1.6, does: [{walk: [0.7, 0.6]}, {stand: 2}]}
in_and_out:
  part: tracking
  circumstance: [loader, inspector, other person, another person, second, again, comes back]
  sound: sound_bay
  witness:
    phase: 0
    people:
      loader: {body: capsules, start: [0, -5], speed: 1.2, does: [{walk: [0, -1]}, {stand: 8}]}
      inspector: {body: capsules, start: [-4, -3.5], speed: 1.2, enters: 1, does: [{walk: [-0.6, -3]}, {walk: [-0.8, -1.2]}, {stand: 5}]}
switched_fields:
  part: stop logic
  circumstance: [step, side, +x, -x]
  sound: sound_press
  witness:
    phase: 0.5
    people:
      setter: {body: capsules, start: [4.5, 1], speed: 1.4, does: [{walk: [0.6, -0.1]}, {reach: [0.2, 0, 1], seconds: 2}]}
end_of_move:
  part: stop logic
  circumstance: [step, walk, brisk, fast]
  sound: sound_bay
  witness:
    phase: 0.1
    people:
      loader: {body: capsules, start: [0, -5], speed: 1.3, does: [{walk: [0, -1]}, {stand: 3}]}
scan_queue:
  part: latency
  circumstance: [linger, stay, wait, pause, still, late, again, comes back, walk, brisk, fast]
  sound: sound_press
  witness:
    phase: 0
    people:
      setter: {body: capsules, start: [4.5, 1], speed: 1.4, does: [{walk: [3.6, 0.6], seconds: 7}, {walk: [0.8, 0.6]}, {stand: 3}]}
polled_curtain:
  part: latency
  circumstance: [walk, brisk, fast]
  sound: sound_bay
  witness:
    phase: 0.2
    people:
      loader: {body: capsules, start: [0, -5], speed: 1.6, enters: 0.6, does: [{walk: [0, -1]}, {stand: 3}]}
soft_stop:
  part: braking
  circumstance: [walk, brisk, fast]
  sound: sound_press
  witness:
    phase: 0.8
    people:
      setter: {body: capsules, start: [4.5, 1], speed: 1.6, does: [{walk: [0.6, -0.1]}, {stand: 2}]}
