# One test. When the bridge announces an episode, `start` is /clock at its first tick.

uint32 episode
builtin_interfaces/Time start
uint32 seed
string content  # JSON: {"features": {...}, "payload": ...}
bool record     # whether the generator wants a recording of the run
