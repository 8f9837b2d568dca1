"""Features, scenarios, outcomes and errors: the words that every other layer shares."""
