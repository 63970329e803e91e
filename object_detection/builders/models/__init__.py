"""Internal: the `model` block of a config to a detector, one module for each family or part."""
