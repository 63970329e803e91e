"""Darknet's .weights and .cfg files, for YOLO models on a Darknet backbone."""

from object_detection.checkpoints.darknet.network import write_cfg
from object_detection.checkpoints.darknet.weights import read_weights, write_weights

__all__ = ["read_weights", "write_cfg", "write_weights"]
