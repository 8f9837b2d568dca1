"""The six nodes. Each module has ``serve(participant, run, plan)``."""
