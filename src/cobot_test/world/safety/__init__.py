"""Zones, oracles, requirements, and the mechanisms of failures."""
