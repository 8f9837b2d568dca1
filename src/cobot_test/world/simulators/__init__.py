"""Simulators, each built from the one scene description."""
