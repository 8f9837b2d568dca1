"""Systems under test: the reference stack, and adapters for the user's own."""
