"""Features, scenarios, outcomes, settings and errors, which every other layer uses."""
