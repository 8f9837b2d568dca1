"""The files that ``cobot-test init`` writes."""
