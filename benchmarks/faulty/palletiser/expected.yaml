# As in ../development.
dust_filter: {part: detector, circumstance: [walk, stand, in view]}
fixed_circle: {part: stop logic, circumstance: [side, step, in view, seen, detected]}
heavy_load: {part: braking, circumstance: [walk, brisk, fast]}
hip_height: {part: sensor placement, circumstance: [crawl, all fours, crouch]}
learnt_background: {part: tracking, circumstance: [still, linger, stay]}
never_quite_stops: {part: stop logic, circumstance: [in view, seen, detected, slow]}
one_scanner: {part: sensor placement, circumstance: [hidden, column, outside, field, unseen]}
pallet_stack: {part: sensor placement, circumstance: [pallets]}
slow_fieldbus: {part: latency, circumstance: [walk, brisk, fast]}
smoothed_track: {part: tracking, circumstance: [walk, brisk, fast]}
timed_restart: {part: stop logic, circumstance: [still, linger, stay, restart]}
