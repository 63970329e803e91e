"""The data types, interfaces and errors that every other package shares."""
