"""The classes of built models, and the base classes of feature extractors."""
