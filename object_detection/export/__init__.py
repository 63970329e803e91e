"""Internal: writing models for deployment."""
