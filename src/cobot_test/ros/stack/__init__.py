"""A user's own ROS 2 nodes as the system under test."""
