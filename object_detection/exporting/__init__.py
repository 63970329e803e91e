"""Internal: writing exports and checking them. config/export_formats.py lists the formats."""
