"""ROS 2. These modules translate messages; the logic is that of the run in one process."""
