"""How likely a failure is in operation, with an interval."""
