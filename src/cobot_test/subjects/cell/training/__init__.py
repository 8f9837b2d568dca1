"""Labelled frames of a cell in ordinary light, and the reference network trained on them."""
