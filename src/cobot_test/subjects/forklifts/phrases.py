"""Plain words for what the forklifts' reports name."""

FAULTS = {
    "missed_obstacle": "missed an obstacle",
    "phantom_obstacle": "saw an obstacle that is not there",
    "lost_message": "did not hear an oncoming forklift",
}
_DEEDS = {
    "collision": "caused a collision",
    "deadlock": "caused a deadlock",
    "departure_start": "started against the net",
    "departure_move": "moved against the net",
    "departure_retry": "gave way against the net",
    "departure_switch": "offered to switch against the net",
    "departure_holdup": "raised the alarm against the net",
    "departure_finish": "left the lane against the net",
    "departure_wait": "stood idle against the net",
}
MECHANISMS = {name: f"a forklift {deed}" for name, deed in _DEEDS.items()} | {
    f"{name}_after_{fault}": f"a forklift {error}, and {deed}"
    for name, deed in _DEEDS.items()
    for fault, error in FAULTS.items()
}
QUANTITIES = {
    "noise": "sensor noise",
    "radio_loss": "radio loss",
    "empty_level": "the signal from an empty segment",
    "forklift_level": "the signal from a forklift",
    "planned_retries": "the number of planned retries",
    "planned_switches": "the number of planned switches",
}
