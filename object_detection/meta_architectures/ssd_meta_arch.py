"""The class of built SSD models, and the base class of your own SSD feature extractors."""

from object_detection.detectors.ssd.extractors import SSDKerasFeatureExtractor
from object_detection.detectors.ssd.legacy import SSDMetaArch

__all__ = ["SSDKerasFeatureExtractor", "SSDMetaArch"]
