"""Annotation sets in Pascal VOC, COCO, YOLO and CSV form. Nothing here imports TensorFlow."""
