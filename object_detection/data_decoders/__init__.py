"""Records as dicts of tensors."""
