"""A result folder: its database, and the files derived from it."""
