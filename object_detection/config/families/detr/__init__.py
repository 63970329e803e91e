"""Detection transformers: DETR, D-FINE and RF-DETR."""

from object_detection.config.families.detr.description import EXTRACTORS, FAMILY

__all__ = ["EXTRACTORS", "FAMILY"]
