"""Helpers for configs, label maps, records and pictures."""
