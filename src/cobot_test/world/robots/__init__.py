"""Robots: their files, kinematics, programmes and drives."""
