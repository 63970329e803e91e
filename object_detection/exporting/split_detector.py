"""A one-stage detector for one image of a fixed size, split into its network and its decoding.

Only the network is worth quantising, and the decoding can stop short of suppression.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np
import tensorflow as tf

from object_detection.core.detector import INFERENCE, Detector, Mode, Predictions
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.core.types import Detections, Inputs
from object_detection.core.wording import width_by_height
from object_detection.detectors.common.network import OneStageDetector
from object_detection.exporting import suppression
from object_detection.inference import export_folder
from object_detection.nn.extractor import PixelAffine
from object_detection.ops import resize

_TO_GREY = PixelAffine.linear(np.array(resize.GREY_WEIGHTS)[:, None])


def require_one_stage(detector: Detector[Predictions]) -> OneStageDetector[Predictions]:
    if isinstance(detector, OneStageDetector):
        return detector
    raise InputError(
        "This format needs a model that runs all its layers before it decodes any box, "
        "which a two-stage model does not.",
        place="model",
        fix="Use `object-detection export` for a SavedModel, or for ONNX with suppression.",
    )


class SplitDetector(Generic[Predictions]):
    def __init__(self, detector: Detector[Predictions]) -> None:
        one_stage = require_one_stage(detector)
        self.resizer, self.size = _with_static_size(one_stage.resizer, one_stage.masks_padding)
        self.detector = one_stage.with_resizer(self.resizer)
        self.channels = 1 if self.resizer.grayscale else 3
        self._portable = self.detector.with_suppression(suppression.portable)

    def describe_input(self) -> export_folder.Input:
        """How an image gets this size."""
        return {
            "height": self.size[0],
            "width": self.size[1],
            "resize_method": self.resizer.method,
            "padding": self._padding(),
        }

    def normalize(self, images: tf.Tensor, scale: float = 1, shift: float = 0) -> tf.Tensor:
        """Normalises the RGB pixels `images` * `scale` + `shift`, in one step where that can be."""
        if (affine := self._rgb_to_input()) is None:
            unresized = resize.FixedShape(*self.size, grayscale=self.resizer.grayscale)
            return self.detector.with_resizer(unresized).preprocess(images * scale + shift).images
        matrix, bias = PixelAffine(scale * np.eye(3), np.full(3, shift)).then(affine)
        if matrix.shape == (3, 3) and np.allclose([*matrix, bias], np.eye(4, 3), atol=1e-5):
            return images
        return tf.nn.bias_add(
            tf.nn.conv2d(images, np.float32(matrix[None, None]), 1, "VALID"), np.float32(bias)
        )

    def network(self, normalized: tf.Tensor, mode: Mode = INFERENCE) -> list[tf.Tensor]:
        return self.detector.raw_outputs(self._predict(normalized, mode))

    @property
    def blank_outputs(self) -> list[tf.Tensor]:
        """What `network` gives for an image of zeros."""
        return self.detector.raw_outputs(self._blank)

    def predictions(self, outputs: Sequence[tf.Tensor]) -> Predictions:
        """The detector's own predictions, from the `outputs` of `network`."""
        return self.detector.with_raw_outputs(self._blank, list(outputs))

    def detections(self, outputs: Sequence[tf.Tensor]) -> Detections:
        """Relative to the padded input."""
        return self._portable.detect(self.predictions(outputs), self._true_shapes)

    def candidates(self, outputs: Sequence[tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        """A `DenseDetector`'s boxes [1, A, 4] and scores [1, A, C or 1 + C] before suppression."""
        found = self.detections(outputs)  # A traced graph drops the suppression, as it is unused.
        return found.raw_boxes, found.raw_scores

    @property
    def _true_shapes(self) -> tf.Tensor:
        return tf.constant([[*self.size, self.channels]])

    def _predict(self, normalized: tf.Tensor, mode: Mode = INFERENCE) -> Predictions:
        return self.detector.predict(Inputs(normalized, self._true_shapes), mode)

    @functools.cached_property
    def _blank(self) -> Predictions:
        with tf.init_scope():
            return self._predict(tf.zeros([1, *self.size, self.channels]))

    def _normalization(self, channels: int) -> PixelAffine | None:
        extractor = self.detector.extractor
        return extractor.affine(channels) or _measured(extractor.normalize, channels)

    def _rgb_to_input(self) -> PixelAffine | None:
        if not self.resizer.grayscale:
            return self._normalization(3)
        if self.detector.pads_normalized:  # It is the resizer that pads and turns grey.
            return (first := self._normalization(3)) and first.then(_TO_GREY)
        return (last := self._normalization(1)) and _TO_GREY.then(last)

    def _padding(self) -> export_folder.Padding | None:
        if not isinstance(self.resizer, resize.KeepAspectRatio):
            return None
        color = np.zeros(3) + (self.resizer.pad_values or 0)
        if self.detector.pads_normalized:
            if (affine := self._normalization(3)) is None:
                raise InputError(
                    "The extractor's `preprocess` is not linear, so its padding has no one colour.",
                    place="image_resizer",
                    fix="Use a fixed_shape_resizer for this export.",
                )
            color = (color - affine.bias) @ np.linalg.pinv(affine.matrix)
        return {
            "short_side": self.resizer.min_dimension,
            "long_side": self.resizer.max_dimension,
            "color": (color.round(2) + 0.0).tolist(),  # The sum turns -0.0 into 0.0.
            "at": "bottom and right",
        }


def _with_static_size(
    resizer: resize.Resizer, masks_padding: bool
) -> tuple[resize.Resizer, tuple[int, int]]:
    """The resizer, made to give a square if it only keeps the aspect ratio, and its size."""
    if isinstance(resizer, resize.KeepAspectRatio) and masks_padding:
        side = resizer.min_dimension
        resizer = resize.FixedShape(side, side, method=resizer.method, grayscale=resizer.grayscale)
        logger.warning(
            "This format cannot tell the model which pixels are padding, so images are stretched"
            " to %s. `evaluate` on the export shows what that costs.",
            width_by_height(width=side, height=side),
        )
    if isinstance(resizer, resize.KeepAspectRatio) and not resizer.pad_to_square:
        resizer = dataclasses.replace(resizer, pad_to_square=True)
        logger.warning(
            "This format has one input size, so images are padded to %s, although the model "
            "was trained without padding. `evaluate` on the export shows what that costs.",
            width_by_height(width=resizer.max_dimension, height=resizer.max_dimension),
        )
    if resizer.static_size is None:
        raise InputError(
            "This format needs one input size, and this resizer gives none.",
            place="image_resizer",
            fix="Use a fixed_shape_resizer or keep_aspect_ratio_resizer for this export.",
        )
    return resizer, resizer.static_size


def _measured(normalize: Callable[[tf.Tensor], tf.Tensor], channels: int) -> PixelAffine | None:
    """A user's own normalisation, read off black and each pure colour. None if it is not affine."""
    others = np.random.default_rng(0).uniform(0, 255, (12, channels))
    colors = np.vstack([np.zeros(channels), 255 * np.eye(channels), others])
    with tf.init_scope():
        results = np.array(normalize(tf.constant(colors[None, None], tf.float32))[0, 0], float)
    matrix, bias = (results[1 : channels + 1] - results[0]) / 255, results[0]
    fits = np.abs(colors @ matrix + bias - results).max() < 1e-4 * np.abs(results).max()
    return PixelAffine(matrix, bias) if fits else None
