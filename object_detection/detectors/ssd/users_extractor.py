"""The base class of users' own SSD feature extractors."""

from __future__ import annotations

import abc

import tensorflow as tf

from object_detection.compat.hyperparams import KerasLayerHyperparams
from object_detection.core.layer import HostLayer


class SSDKerasFeatureExtractor(HostLayer, metaclass=abc.ABCMeta):
    """The base class of your own SSD feature extractor. It keeps each argument as `_<name>`."""

    def __init__(
        self,
        is_training: bool,
        depth_multiplier: float,
        min_depth: int,
        pad_to_multiple: int,
        conv_hyperparams: KerasLayerHyperparams,
        freeze_batchnorm: bool,
        inplace_batchnorm_update: bool,
        use_explicit_padding: bool = False,
        use_depthwise: bool = False,
        num_layers: int = 6,
        override_base_feature_extractor_hyperparams: bool = False,
        name: str | None = None,
    ) -> None:
        settings = {key: value for key, value in locals().items() if not key.startswith("__")}
        super().__init__(name=name)
        for key in settings.keys() - {"self", "name"}:
            setattr(self, f"_{key}", settings[key])

    @property
    def is_keras_model(self) -> bool:
        return True

    @abc.abstractmethod
    def preprocess(self, resized_inputs: tf.Tensor) -> tf.Tensor:
        """Normalises RGB [B, h, w, 3] in 0..255."""

    @abc.abstractmethod
    def _extract_features(self, preprocessed_inputs: tf.Tensor) -> list[tf.Tensor]:
        """[B, H, W, 3] to one [B, h, w, c] map for each set of anchors, finest first."""

    def call(self, inputs: tf.Tensor, **kwargs: object) -> list[tf.Tensor]:
        return self._extract_features(inputs)
