"""Forklifts that share a lane, each with its own controller, judged against a Petri net."""
