"""The class of built Faster and Mask R-CNN models, and the base class of your own extractors."""

from object_detection.compat.faster_rcnn import FasterRCNNKerasFeatureExtractor, FasterRCNNMetaArch

__all__ = ["FasterRCNNKerasFeatureExtractor", "FasterRCNNMetaArch"]
