# The readings that have newly reached the system at one tick. Their images are on the cameras'
# own topics. The rest is here in full, as LaserScan and TF would round it.

std_msgs/Header header  # of the tick
float64 time            # seconds into the episode

string[] sensors
float64[] stamps        # seconds into the episode at which each was taken
float64[] poses         # twelve numbers each: a 3x4 matrix, row by row; zeros for a light curtain
uint32[] counts         # how many of `values` belong to each; 0 for a camera
float64[] values        # a scanner's ranges (m), or 1 for each broken beam of a curtain
