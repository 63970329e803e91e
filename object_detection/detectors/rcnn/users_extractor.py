"""The base class of users' own Faster R-CNN feature extractors, and how a detector runs them."""

from __future__ import annotations

import abc

import tensorflow as tf
import tf_keras

from object_detection.compat.users_code import UsersFeatures, UsersLayer
from object_detection.core.detector import Mode


class FasterRCNNKerasFeatureExtractor(abc.ABC):
    """The base class of your own Faster R-CNN feature extractor.

    Set `classification_backbone` to the model that a checkpoint of type `classification` fills.
    """

    def __init__(
        self,
        is_training: bool,
        first_stage_features_stride: int,
        batch_norm_trainable: bool = False,
        weight_decay: float = 0.0,
    ) -> None:
        self._is_training = is_training
        self._first_stage_features_stride = first_stage_features_stride
        self._train_batch_norm = batch_norm_trainable and is_training
        self._weight_decay = weight_decay

    @abc.abstractmethod
    def preprocess(self, resized_inputs: tf.Tensor) -> tf.Tensor:
        """Normalises RGB [B, H, W, 3] in 0..255."""

    @abc.abstractmethod
    def get_proposal_feature_extractor_model(self, name: str) -> tf_keras.Model:
        """A Keras model from [B, H, W, 3] to one map [B, h, w, c], or a list, finest first."""

    @abc.abstractmethod
    def get_box_classifier_feature_extractor_model(self, name: str) -> tf_keras.Model:
        """A Keras model from the pooled crops [n, side, side, c] to features [n, h, w, d]."""


class UsersProposalFeatures(UsersFeatures):
    """The first-stage model of a `FasterRCNNKerasFeatureExtractor` as a detector's features."""

    def __init__(self, source: FasterRCNNKerasFeatureExtractor, image_shape: list[int]) -> None:
        model = source.get_proposal_feature_extractor_model("FirstStageFeatureExtractor")
        super().__init__(model, image_shape, source=source)


class UsersTail(UsersLayer):
    """The second-stage model of a `FasterRCNNKerasFeatureExtractor`."""

    def __init__(self, source: FasterRCNNKerasFeatureExtractor, side: int, channels: int) -> None:
        name = "SecondStageFeatureExtractor"
        super().__init__(source.get_box_classifier_feature_extractor_model(name))
        self.out_channels = self.probe([1, side, side, channels])[0].shape[-1]

    def __call__(self, crops: tf.Tensor, mode: Mode) -> tf.Tensor:
        return self.outputs(crops, mode)[0]
