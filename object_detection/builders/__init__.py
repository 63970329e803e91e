"""Config messages to objects."""
