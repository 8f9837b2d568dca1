"""A simulated workplace. It knows no campaign and no task."""
