"""The class of built CenterNet models, and the base class of your own feature extractors."""

from object_detection.detectors.centernet.extractors import CenterNetFeatureExtractor
from object_detection.detectors.centernet.legacy import CenterNetMetaArch

__all__ = ["CenterNetFeatureExtractor", "CenterNetMetaArch"]
