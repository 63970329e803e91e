"""Presents one of our detectors as a `DetectionModel`, with its `feature_extractor`."""

from __future__ import annotations

import abc
from collections.abc import Iterable
from typing import ClassVar, Generic, NamedTuple, TypeVar

import tensorflow as tf
import tf_keras

from object_detection.checkpoints.layouts.tree import Layout, Node, build_nodes
from object_detection.compat import detections, groundtruth
from object_detection.core.detector import Mode, Predictions
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel, PredictionDict
from object_detection.core.types import GroundTruth, Inputs
from object_detection.nn.detector import NetworkDetector
from object_detection.nn.extractor import Features
from object_detection.nn.layers import Layer, found_in

# Our code has no Python control flow on tensors, and converting it would only slow a trace down.
no_autograph = tf.autograph.experimental.do_not_convert

Fields = TypeVar("Fields", bound=NamedTuple)


class FeatureExtractor(Node):
    """The layers before the heads. `trainable = False` freezes them and their batch norms."""

    def __init__(self, features: Features, layers: Iterable[Layer], is_training: bool) -> None:
        super().__init__(layers)
        self._features, self._is_training = features, is_training

    @no_autograph
    def preprocess(self, resized_inputs: tf.Tensor) -> tf.Tensor:
        """Normalises RGB [B, H, W, 3] in 0..255."""
        return self._features.normalize(tf.cast(resized_inputs, tf.float32))

    @no_autograph
    def __call__(self, inputs: tf.Tensor, training: bool | None = None) -> list[tf.Tensor]:
        """Preprocessed [B, H, W, 3] to the maps [B, h, w, c] that the heads read.

        In a model built for training, `training=False` uses the stored batch norm statistics.
        """
        mode = Mode(training=self._is_training and (training is None or training))
        return list(self._features(tf.cast(inputs, tf.float32), mode))


class FamilyModel(DetectionModel, Generic[Predictions]):
    """The entries of `layout` become its attributes, and so the keys of its checkpoints."""

    # What a checkpoint of type `detection` fills.
    _EXTRACTOR_ATTRIBUTES: ClassVar[tuple[str, ...]] = ("_feature_extractor",)
    # What `feature_extractor.trainable` covers.
    _EXTRACTOR_LAYERS: ClassVar[tuple[str, ...]] = ("_feature_extractor",)

    def __init__(
        self, detector: NetworkDetector[Predictions], layout: Layout, is_training: bool
    ) -> None:
        super().__init__(detector.num_classes)
        self._detector = detector
        self._is_training = is_training
        roots = {}
        if isinstance(layout.get("_feature_extractor"), dict):  # Otherwise it is a user's own.
            layers = found_in([layout.get(name) for name in self._EXTRACTOR_LAYERS], Layer)
            roots["_feature_extractor"] = FeatureExtractor(detector.extractor, layers, is_training)
        for name, node in build_nodes(layout, detector.layers(), roots).items():
            setattr(self, name, node)
        self.built = True

    @property
    def feature_extractor(self) -> tf.Module:
        return self._feature_extractor

    @property
    def trainable(self) -> bool:
        return super().trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        tf_keras.layers.Layer.trainable.fset(self, value)
        for layer in self._detector.layers():
            layer.trainable = bool(value)

    @abc.abstractmethod
    def _prediction_dict(self, predictions: Predictions) -> PredictionDict:
        """The detector's predictions under their public keys."""

    @abc.abstractmethod
    def _predictions(self, prediction_dict: PredictionDict) -> Predictions:
        """The reverse of `_prediction_dict`."""

    def _groundtruth_for_predict(self) -> GroundTruth | None:
        return None

    def _groundtruth_for_loss(self, predictions: Predictions) -> GroundTruth:
        return groundtruth.from_model(self)

    def _true_shapes(self, given: tf.Tensor | None, prediction_dict: PredictionDict) -> tf.Tensor:
        """int32 [B, 3]. Scripts pass lists, or None where nothing is padded."""
        if given is not None:
            return tf.reshape(tf.cast(given, tf.int32), [-1, 3])
        images = prediction_dict.get("preprocessed_inputs")
        shape: tf.Tensor = prediction_dict["image_shape"] if images is None else tf.shape(images)
        return tf.tile(shape[None, 1:], [shape[0], 1])

    @property
    def _mode(self) -> Mode:
        return Mode(training=self._is_training)

    @no_autograph
    def preprocess(self, inputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        images = tf.cast(inputs, tf.float32)
        if images.shape.rank != 4:
            raise ValueError(
                f"preprocess takes [batch, height, width, channels], not {images.shape}. "
                "For one image, pass image[None]."
            )
        return tuple(self._detector.preprocess(images))

    @no_autograph
    def predict(
        self, preprocessed_inputs: tf.Tensor, true_image_shapes: tf.Tensor, **side_inputs: tf.Tensor
    ) -> PredictionDict:
        images = tf.convert_to_tensor(preprocessed_inputs, tf.float32)
        inputs = Inputs(
            images, self._true_shapes(true_image_shapes, {"preprocessed_inputs": images})
        )
        return self._prediction_dict(
            self._detector.predict(inputs, self._mode, self._groundtruth_for_predict())
        )

    @no_autograph
    def postprocess(
        self, prediction_dict: PredictionDict, true_image_shapes: tf.Tensor, **params: object
    ) -> dict[str, tf.Tensor]:
        shapes = self._true_shapes(true_image_shapes, prediction_dict)
        return detections.to_dict(self._detector.detect(self._predictions(prediction_dict), shapes))

    @no_autograph
    def loss(
        self,
        prediction_dict: PredictionDict,
        true_image_shapes: tf.Tensor,
        scope: str | None = None,
    ) -> dict[str, tf.Tensor]:
        shapes = self._true_shapes(true_image_shapes, prediction_dict)
        predictions = self._predictions(prediction_dict)
        truth = self._groundtruth_for_loss(predictions)
        return self._detector.losses(predictions, shapes, truth, self._mode)

    @no_autograph
    def regularization_losses(self) -> list[tf.Tensor]:
        return self._detector.regularization_losses()

    def updates(self) -> list[tf.Operation]:
        return []  # Batch norms update their statistics as they run.

    def restore_from_objects(
        self, fine_tune_checkpoint_type: str = "detection"
    ) -> dict[str, tf.Module | tf.train.Checkpoint]:
        if fine_tune_checkpoint_type == "full":
            return {"model": self}
        if fine_tune_checkpoint_type == "detection":
            names = [name for name in self._EXTRACTOR_ATTRIBUTES if hasattr(self, name)]
            return {"model": tf.train.Checkpoint(**{name: getattr(self, name) for name in names})}
        place = "train_config.fine_tune_checkpoint_type"
        if fine_tune_checkpoint_type != "classification":
            renamed = fine_tune_checkpoint_type == "fine_tune"
            raise InputError(
                f"{fine_tune_checkpoint_type!r} is "
                + ("an old name of 'detection'." if renamed else "not a checkpoint type."),
                place=place,
                fix="Write 'detection', 'classification' or 'full'.",
            )
        backbone = getattr(self._feature_extractor, "classification_backbone", None)
        if backbone is None:
            raise InputError(
                "This feature extractor has no classification backbone.",
                place=place,
                fix="Use a detector's checkpoint, with the type 'detection'.",
            )
        return {"feature_extractor": backbone}

    def restore_map(
        self,
        fine_tune_checkpoint_type: str = "detection",
        load_all_detection_checkpoint_vars: bool = False,
    ) -> dict[str, tf.Variable]:
        raise NotImplementedError("restore_map is for TensorFlow 1. Use restore_from_objects.")

    @property
    def trainable_weights(self) -> list[tf.Variable]:
        return list(self._detector.trainable_variables) if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[tf.Variable]:
        trainable = {id(variable) for variable in self.trainable_weights}
        return [variable for variable in self._detector.variables if id(variable) not in trainable]


class NamedTupleModel(FamilyModel[Fields]):
    """`predict` gives each field of the detector's predictions under its name, or its `_KEYS`."""

    _KEYS: ClassVar[dict[str, str]] = {"images": "preprocessed_inputs"}

    def __init__(
        self,
        detector: NetworkDetector[Fields],
        layout: Layout,
        is_training: bool,
        predictions_type: type[Fields],
    ) -> None:
        super().__init__(detector, layout, is_training)
        self._predictions_type = predictions_type

    def _prediction_dict(self, predictions: Fields) -> PredictionDict:
        return dict(zip(self._keys(), predictions, strict=True))

    def _predictions(self, prediction_dict: PredictionDict) -> Fields:
        return self._predictions_type._make(prediction_dict[key] for key in self._keys())

    def _keys(self) -> list[str]:
        return [self._KEYS.get(field, field) for field in self._predictions_type._fields]
