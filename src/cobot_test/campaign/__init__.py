"""The campaign file, the runner, its executors and its store."""
