"""The class of built Faster and Mask R-CNN models, and the base class of your own extractors."""

from object_detection.detectors.rcnn.legacy import FasterRCNNMetaArch
from object_detection.detectors.rcnn.users_extractor import (
    FasterRCNNKerasFeatureExtractor,
)

__all__ = ["FasterRCNNKerasFeatureExtractor", "FasterRCNNMetaArch"]
