"""Networks that turn a backbone's maps into those that the heads read."""
