"""Internal: the model families."""
