"""Detection transformers: DETR, D-FINE and RF-DETR."""
