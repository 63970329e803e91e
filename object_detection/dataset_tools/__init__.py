"""Helpers for writing records."""
