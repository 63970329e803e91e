"""Internal: the `object-detection` command."""
