"""A one-stage detector for one image of a fixed size, cut in two: network and decoding.

Only the network is worth quantising, and the decoding can stop short of suppression.
"""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.core.types import Detections, Inputs
from object_detection.detectors.centernet.detector import CenterNet
from object_detection.detectors.ssd.detector import SSD
from object_detection.detectors.yolo.detector import Yolo
from object_detection.export import portable
from object_detection.ops import resize
from object_detection.ops.nms import Suppression


class _Cut(NamedTuple):
    learned: tuple[str, ...]  # The fields of the predictions that the decoding reads.
    dropped: tuple[str, ...] = ()  # Lists that it must find empty. The rest depend on size alone.


_CUTS: dict[type, _Cut] = {
    SSD: _Cut(("codes", "logits")),
    Yolo: _Cut(("maps",)),
    CenterNet: _Cut(("maps",), dropped=("features",)),
}


class Padding(NamedTuple):
    """Images shrink or grow until a side reaches its limit, then are filled below and right."""

    short_side: int
    long_side: int
    color: tuple[float, ...]  # RGB in 0..255

    def resizer(self, method: str) -> resize.Resizer:
        return resize.KeepAspectRatio(
            self.short_side, self.long_side, True, self.color, method=method
        )


class Candidates(NamedTuple):
    """Boxes and scores before suppression."""

    boxes: tf.Tensor  # [1, A, 4], in 0..1 of the padded input
    scores: tf.Tensor  # [1, A, C], or C + 1 with a background column first


def with_static_size(detector: Any) -> Any:
    """The detector, or a copy that pads to a square where it would only keep the aspect ratio."""
    resizer = detector.resizer
    if resizer.static_size:
        return detector
    if not isinstance(resizer, resize.KeepAspectRatio):
        raise InputError(
            "This format needs one input size, and this resizer gives none.",
            place="image_resizer",
            fix="Use a fixed_shape_resizer or keep_aspect_ratio_resizer for this export.",
        )
    padded = copy.copy(detector)
    padded.resizer = dataclasses.replace(resizer, pad_to_square=True)
    return padded


class Halves:
    def __init__(self, detector: Any) -> None:
        if type(detector) not in _CUTS:
            raise InputError(
                "This format takes SSD, EfficientDet, CenterNet and YOLO, but no two-stage model.",
                place="model",
                fix="Export it as a SavedModel, or as ONNX with suppression.",
            )
        self.detector, self._cut = with_static_size(detector), _CUTS[type(detector)]
        self.size: tuple[int, int] = self.detector.resizer.static_size

    @property
    def suppression(self) -> Suppression | None:
        """What follows `candidates`. CenterNet has none of those: it keeps its peaks."""
        postprocessor = getattr(self.detector, "postprocessor", None)
        return postprocessor and portable.require_hard(postprocessor.suppress)

    def normalize(self, images: tf.Tensor, scale: float = 1, shift: float = 0) -> tf.Tensor:
        """Normalises the pixels `images` * `scale` + `shift`, in one step where that can be."""
        if self._colour_map is None:
            return self._normalize_as_written(images * scale + shift)
        matrix, bias = self._colour_map
        matrix, bias = matrix * scale, bias + shift * matrix.sum(axis=0)
        if matrix.shape == (3, 3) and np.allclose([*matrix, bias], np.eye(4, 3), atol=1e-5):
            return images
        return tf.nn.bias_add(
            tf.nn.conv2d(images, np.float32(matrix[None, None]), 1, "VALID"), np.float32(bias)
        )

    @functools.cached_property
    def padding(self) -> Padding | None:
        """None if images are stretched."""
        resizer = self.detector.resizer
        if not isinstance(resizer, resize.KeepAspectRatio):
            return None
        if self._colour_map is None:
            raise InputError(
                "The extractor's `preprocess` is not linear, so its padding has no one colour.",
                place="image_resizer",
                fix="Use a fixed_shape_resizer for this export.",
            )
        matrix, bias = self._colour_map
        filled = self.detector.preprocess(tf.zeros([1, 1, self.size[1], 3])).images[0, -1, -1]
        color = np.linalg.lstsq(matrix.T, filled.numpy() - bias, rcond=None)[0].round(2) + 0.0
        return Padding(resizer.min_dimension, resizer.max_dimension, tuple(color.tolist()))

    def network(self, normalized: tf.Tensor) -> list[tf.Tensor]:
        predictions = self.detector.predict(Inputs(normalized, self._true_shapes))
        return tf.nest.flatten(self._learned(predictions))

    @property
    def output_specs(self) -> list[tf.TensorSpec]:
        """Those of `network`."""
        return list(map(tf.TensorSpec.from_tensor, tf.nest.flatten(self._learned(self._example))))

    @property
    def channels(self) -> int:
        return 1 if self.detector.resizer.grayscale else 3

    def predictions(self, outputs: Sequence[tf.Tensor]) -> Any:
        """The detector's own predictions, from the `outputs` of `network`."""
        learned = tf.nest.pack_sequence_as(self._learned(self._example), list(outputs))
        fields = dict(zip(self._cut.learned, learned, strict=True))
        return self._example._replace(**fields, **{name: [] for name in self._cut.dropped})

    def detections(self, outputs: Sequence[tf.Tensor]) -> Detections:
        """Relative to the padded input."""
        detector = portable.with_portable_suppression(self.detector)
        return detector.detect(self.predictions(outputs), self._true_shapes)

    def candidates(self, outputs: Sequence[tf.Tensor]) -> Candidates:
        found = self.detections(outputs)  # A traced graph drops the suppression, as it is unused.
        return Candidates(found.raw_boxes, found.raw_scores)

    def _learned(self, predictions: Any) -> list[Any]:
        return [getattr(predictions, name) for name in self._cut.learned]

    @property
    def _true_shapes(self) -> tf.Tensor:
        return tf.constant([[*self.size, self.channels]])

    @functools.cached_property
    def _example(self) -> Any:
        with tf.init_scope():
            blank = tf.zeros([1, *self.size, self.channels])
            return self.detector.predict(Inputs(blank, self._true_shapes))

    def _normalize_as_written(self, pixels: tf.Tensor) -> tf.Tensor:
        unresized = copy.copy(self.detector)
        unresized.resizer = resize.FixedShape(*pixels.shape[1:3], grayscale=self.channels == 1)
        return unresized.preprocess(pixels).images

    @functools.cached_property
    def _colour_map(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Normalisation as a matrix [3, channels] and a bias, if it is one, as all of ours are."""
        colours = np.random.default_rng(0).uniform(0, 255, (16, 3))
        with tf.init_scope():
            results = self._normalize_as_written(tf.constant(colours[None, None], tf.float32))
            results = results[0, 0].numpy().astype(float)
        rows = np.column_stack([colours, np.ones(len(colours))])
        fit = np.linalg.lstsq(rows, results, rcond=None)[0]
        is_linear = np.abs(rows @ fit - results).max() < 1e-4 * np.abs(results).max()
        return (fit[:3], fit[3]) if is_linear else None
