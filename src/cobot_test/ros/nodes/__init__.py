"""The six nodes. Each module has ``serve(link, run, plan)``."""
