"""The checkpoint key of every variable, kept apart from the names in the model code."""
