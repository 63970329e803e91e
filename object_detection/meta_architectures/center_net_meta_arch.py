"""The class of built CenterNet models, and the base class of your own feature extractors."""

from object_detection.detectors.centernet.meta_arch import (
    CenterNetFeatureExtractor,
    CenterNetMetaArch,
)

__all__ = ["CenterNetFeatureExtractor", "CenterNetMetaArch"]
