"""The old names that SSD and R-CNN share: `model.anchors`, and their anchor head's keys."""

from __future__ import annotations

import tensorflow as tf

from object_detection.checkpoints.layouts.tree import Layout, sequence
from object_detection.core.errors import InputRuntimeError
from object_detection.nn.blocks import Dropout, Sequential
from object_detection.nn.heads.anchor_heads import AnchorHead
from object_detection.nn.layers import Layer

BOXES, CLASSES = "box_encodings", "class_predictions_with_background"


class _NoAnchorsYet(InputRuntimeError, AttributeError):
    """Also an `AttributeError`, so that tools can list the members of a new model."""


class Anchors:
    """The anchors of a model's last `predict`. Checkpoints skip them."""

    def __init__(self, boxes: tf.Tensor) -> None:
        self._boxes = boxes

    def get(self) -> tf.Tensor:
        """[A, 4]: from 0 to 1 for SSD, and in pixels for Faster R-CNN."""
        return self._boxes

    def num_boxes(self) -> tf.Tensor:
        return tf.shape(self._boxes)[0]

    def num_boxes_static(self) -> int | None:
        return self._boxes.shape[0]

    def get_center_coordinates_and_sizes(self) -> list[tf.Tensor]:
        """The centre's y and x, the height and the width, each [A]."""
        start, end = self._boxes[:, :2], self._boxes[:, 2:]
        return tf.unstack(tf.concat([(start + end) / 2, end - start], axis=1), 4, axis=1)


class HasAnchors:
    """For a model whose `predict` sets `_anchors`."""

    _anchors: Anchors | None = None

    @property
    def anchors(self) -> Anchors:
        if self._anchors is None:
            raise _NoAnchorsYet(
                "The anchors depend on the size of the input, so a model has none yet.",
                fix="Call `model.predict(*model.preprocess(images))` first.",
            )
        return self._anchors


def per_level_head(head: AnchorHead) -> Layout:
    return {
        "_prediction_heads": {
            BOXES: [{"_box_encoder_layers": _branch(b)} for b in head.box_branches],
            CLASSES: [{"_class_predictor_layers": _branch(b)} for b in head.class_branches],
        },
        "_shared_nets": [sequence(trunk.steps) for trunk in head.trunks],
    }


def _branch(branch: Sequential) -> list[Layer | None]:
    """Dropout takes the first position."""
    skipped = isinstance(branch.steps[0], Dropout)
    return [None] * skipped + sequence(branch.steps[skipped:])
