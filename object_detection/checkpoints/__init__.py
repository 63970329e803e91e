"""Internal: finding and restoring checkpoints, and the layouts of their keys."""
