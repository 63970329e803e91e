"""The base classes of one-stage detectors, which every export format takes."""

from __future__ import annotations

import abc
import copy
from typing import TYPE_CHECKING, NamedTuple

import tensorflow as tf

from object_detection.core.detector import Predictions
from object_detection.detectors.common.postprocessing import Postprocessor
from object_detection.nn.detector import NetworkDetector, SuppressionChange
from object_detection.ops.coders import CenterSizeCoder

if TYPE_CHECKING:
    from typing_extensions import Self


class OneStageDetector(NetworkDetector[Predictions]):
    """Runs all its layers, then decodes. Exports cut it there, to quantise only the layers."""

    @property
    @abc.abstractmethod
    def raw_fields(self) -> tuple[str, ...]:
        """The fields of its predictions, a `NamedTuple`, that the layers hand to `detect`."""

    @property
    def masks_padding(self) -> bool:
        """Whether its layers need `true_shapes`, which an export of one input size lacks."""
        return False

    def raw_outputs(self, predictions: Predictions) -> list[tf.Tensor]:
        return tf.nest.flatten([getattr(predictions, name) for name in self.raw_fields])

    def with_raw_outputs(self, predictions: Predictions, outputs: list[tf.Tensor]) -> Predictions:
        """Puts the `outputs` of one image in the `predictions` of another of the same size."""
        nest = [getattr(predictions, name) for name in self.raw_fields]
        fields = zip(self.raw_fields, tf.nest.pack_sequence_as(nest, outputs), strict=True)
        return predictions._replace(**dict(fields))  # type: ignore[attr-defined]


class AnchorCodes(NamedTuple):
    codes: tf.Tensor  # [B, A, 4]
    anchors: tf.Tensor  # [A, 4], in 0..1 of the padded input
    coder: CenterSizeCoder


class DenseDetector(OneStageDetector[Predictions]):
    """Scores a box at every anchor or cell, then suppresses."""

    postprocessor: Postprocessor

    def with_suppression(self, change: SuppressionChange) -> Self:
        changed = copy.copy(self)
        changed.postprocessor = self.postprocessor.with_suppression(change)
        return changed

    def anchor_codes(self, predictions: Predictions) -> AnchorCodes | None:
        """The boxes before decoding, if they are centre-and-size codes, which TFLite knows."""
        return None
