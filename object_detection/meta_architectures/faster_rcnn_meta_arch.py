"""The class of built Faster and Mask R-CNN models, and the base class of your own extractors."""

from object_detection.detectors.rcnn.meta_arch import (
    FasterRCNNKerasFeatureExtractor,
    FasterRCNNMetaArch,
)

__all__ = ["FasterRCNNKerasFeatureExtractor", "FasterRCNNMetaArch"]
