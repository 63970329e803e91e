"""Areas and overlaps of NumPy boxes [n, 4], each `[ymin, xmin, ymax, xmax]`."""

from object_detection.scoring.overlap import area, intersection, ioa, iou

__all__ = ["area", "intersection", "ioa", "iou"]
