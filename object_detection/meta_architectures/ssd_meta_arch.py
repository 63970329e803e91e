"""The class of built SSD models, and the base class of your own SSD feature extractors."""

from object_detection.detectors.ssd.legacy import SSDMetaArch
from object_detection.detectors.ssd.users_extractor import SSDKerasFeatureExtractor

__all__ = ["SSDKerasFeatureExtractor", "SSDMetaArch"]
