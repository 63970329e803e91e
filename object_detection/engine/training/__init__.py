"""Internal: the parts of a training run. `engine.trainer` puts them together."""
