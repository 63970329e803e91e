"""Scoring a model on its evaluation data: in training, beside it, or by the command."""
