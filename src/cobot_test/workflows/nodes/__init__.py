"""The two nodes of the ROS graph that run whole workflows."""
