"""What stands in a workplace: fixtures, their meshes, and the light."""
