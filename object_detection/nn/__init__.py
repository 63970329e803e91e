"""Internal: layers, backbones, necks, heads and losses."""
