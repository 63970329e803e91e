"""The class of built SSD models, and the base class of your own SSD feature extractors."""

from object_detection.detectors.ssd.meta_arch import SSDKerasFeatureExtractor, SSDMetaArch

__all__ = ["SSDKerasFeatureExtractor", "SSDMetaArch"]
