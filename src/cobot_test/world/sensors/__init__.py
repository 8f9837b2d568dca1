"""Cameras, laser scanners and light curtains: their settings, timing and faults."""
