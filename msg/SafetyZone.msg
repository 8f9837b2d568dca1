# The robot and its zone at one tick, read back from the simulator. With the ground truth of the
# same stamp, it is all that the safety monitor needs.

std_msgs/Header header
float64 time               # seconds into the episode

float64[] arm              # capsules, seven numbers each: two end points and a radius (m)
float64[] speeds           # of each capsule (m/s)
float64[] sizes            # how far the zone reaches beyond each capsule (m)
float64[] joint_positions
float64[] joint_velocities
float64[] box              # its centre

bool due                   # the robot has been told to work, and has not finished
string delivered_by        # "robot", "person" or empty

# What the system under test said to the tick before.
bool answered
bool stop
bool shows_detections      # false for a black box
float64[] detections       # capsules
string fault               # how it has broken, if it has
