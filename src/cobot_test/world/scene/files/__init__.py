"""Reads fixtures from files: a mesh, or what stands still in a URDF, SDF or MJCF file."""
