"""Trainable values in each architecture of the catalogue. Written by samples/update_configs.py."""

PARAMETER_COUNTS: dict[str, int] = {}
