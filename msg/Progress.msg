# How far a campaign has come.

uint32 done
uint32 budget
string[] verdicts
uint32[] counts  # of unique scenarios, for each of `verdicts`
bool finished    # the generator has closed the store
