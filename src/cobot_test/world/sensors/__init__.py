"""Cameras, laser scanners and light curtains, their faults, and labels."""
