"""Internal: training, evaluation and the run folder."""
