"""The config blocks that several families have, turned into objects."""
