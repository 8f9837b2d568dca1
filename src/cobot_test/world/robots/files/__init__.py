"""A user's robot, from its URDF or MJCF file to a chain of capsules."""
