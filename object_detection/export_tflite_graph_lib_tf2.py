"""Exports a one-stage detector as a SavedModel for the TFLite converter."""

from object_detection.exporting.tflite_graph import export_tflite_model

__all__ = ["export_tflite_model"]
