"""Internal: detection metrics, on NumPy arrays."""
