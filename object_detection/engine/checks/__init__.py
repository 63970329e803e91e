"""What is checked before a run, and by the `check` command."""
