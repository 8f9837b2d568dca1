"""Gazebo, headless and in lock-step, in a process of its own."""
