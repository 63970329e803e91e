"""Scoring a checkpoint: during training, by itself, and as a report."""
