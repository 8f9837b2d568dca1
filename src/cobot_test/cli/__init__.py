"""The ``cobot-test`` command. Heavy imports stay inside the commands."""
