# People as capsules in the world frame: what a perception believes, or the ground truth.

std_msgs/Header header  # of the frame or tick to which this belongs
bool valid              # false until the perception has said anything
float64 seen_at         # seconds into the episode of the frame that showed them
float64[] capsules      # seven numbers each: two end points and a radius (m)
