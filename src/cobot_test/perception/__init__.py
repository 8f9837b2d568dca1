"""A perception against ground truth: coverage of its frames, scores and retraining."""
