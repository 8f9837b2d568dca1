"""Whether a change helped and stays fixed: saved failures, acceptance criteria and A/B."""
