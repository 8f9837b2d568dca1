"""Clothed human bodies on the world's skeleton, from MakeHuman's data or a user's own mesh."""
