"""The ``discover`` strategy and the models that guide it."""
