"""Modules generated from the sources in protos/."""
