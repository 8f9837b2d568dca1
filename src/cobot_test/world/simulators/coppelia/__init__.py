"""CoppeliaSim, through its official ZeroMQ client."""
