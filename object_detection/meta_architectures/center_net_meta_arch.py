"""The class of built CenterNet models, and the base class of your own feature extractors."""

from object_detection.detectors.centernet.legacy import CenterNetMetaArch
from object_detection.detectors.centernet.users_extractor import (
    CenterNetFeatureExtractor,
)

__all__ = ["CenterNetFeatureExtractor", "CenterNetMetaArch"]
