"""Weights for a backbone alone, from files that other programs wrote."""
