"""Evaluators that take one image at a time."""
