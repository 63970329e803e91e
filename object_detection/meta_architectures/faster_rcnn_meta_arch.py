"""The class of built Faster and Mask R-CNN models, and the base class of your own extractors."""

from object_detection.detectors.rcnn.extractors import FasterRCNNKerasFeatureExtractor
from object_detection.detectors.rcnn.legacy import FasterRCNNMetaArch

__all__ = ["FasterRCNNKerasFeatureExtractor", "FasterRCNNMetaArch"]
