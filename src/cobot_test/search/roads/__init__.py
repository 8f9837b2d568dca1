"""Road generators, after the entries of the SBFT 2024 competition."""
