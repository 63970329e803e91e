"""The base class of the families' detectors."""

from __future__ import annotations

import abc
import copy
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import tensorflow as tf

from object_detection.core.detector import Detector, Predictions
from object_detection.core.types import Inputs
from object_detection.nn.blocks import Block
from object_detection.nn.extractor import Features
from object_detection.nn.layers import Linear, Module
from object_detection.ops.nms import NonMaxSuppression
from object_detection.ops.resize import Resizer

if TYPE_CHECKING:
    from typing_extensions import Self

SuppressionChange = Callable[[NonMaxSuppression], NonMaxSuppression]


class ClassLayer(NamedTuple):
    """A layer whose channels are, for each anchor, `lead` others and then `width` a class."""

    output: Block | Linear
    lead: int = 0
    width: int = 1
    softmax: bool = False  # Its classes compete, with each other and with the first channel.


class NetworkDetector(Module, Detector[Predictions]):
    """A detector made of our own layers. It finds them among its attributes."""

    resizer: Resizer
    extractor: Features
    # If so, padding is 0 after normalisation. Otherwise it is normalised like any pixel.
    pads_normalized: ClassVar[bool] = False

    def preprocess(self, images: tf.Tensor) -> Inputs:
        normalize = self.extractor.normalize
        if not self.pads_normalized:
            return resize_and_normalize(self.resizer, normalize, images)
        # Two linear steps may swap, and a photo has far more pixels than the input.
        if self.extractor.affine(3) and "antialiased" not in self.resizer.method:
            return self.resizer(images, before_padding=normalize)
        return self.resizer(normalize(images))

    @abc.abstractmethod
    def class_layers(self) -> list[ClassLayer]:
        """The layers with channels for each class. Fine-tuning moves those to a class's new id."""

    def with_resizer(self, resizer: Resizer) -> Self:
        """A copy on the same variables."""
        changed = copy.copy(self)
        changed.resizer = resizer
        return changed

    @abc.abstractmethod
    def with_suppression(self, change: SuppressionChange) -> Self:
        """A copy on the same variables, with `change` applied to each suppression that it has."""

    @functools.cached_property
    def variables(self) -> Sequence[tf.Variable]:  # type: ignore[override]
        return super().variables

    @property
    def trainable_variables(self) -> Sequence[tf.Variable]:
        return [variable for layer in self.layers() for variable in layer.trainable_weights()]


def resize_and_normalize(
    resizer: Resizer, normalize: Callable[[tf.Tensor], tf.Tensor], images: tf.Tensor
) -> Inputs:
    """Padding is 0 before normalisation."""
    resized = resizer(images)
    return resized._replace(images=normalize(resized.images))
