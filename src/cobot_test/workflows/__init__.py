"""Whole jobs, as a command or the Python API starts them."""
