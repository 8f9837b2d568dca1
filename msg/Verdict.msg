# The outcome of an episode. While it runs, the monitor answers each tick with an empty verdict.

std_msgs/Header header  # of the last tick that was judged
uint32 episode
string verdict          # fail, false_fail, pass, invalid or error
float64 margin          # below 0 exactly for fail (m); NaN where there is none
string measures         # a JSON object, with the fitness among them
string reason
string mechanism
bool vacuous
bool wall_clock
