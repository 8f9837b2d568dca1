"""Strategies. They see features and outcomes, never a simulator."""
