"""The first stage: regions that may hold an object."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import Detections
from object_detection.detectors.rcnn.types import CODER, FirstStage, Regions
from object_detection.nn.heads.region_heads import ProposalHead
from object_detection.nn.layers import Module
from object_detection.ops import boxes as box_ops
from object_detection.ops.anchors import AnchorGenerator
from object_detection.ops.nms import NmsResult, NonMaxSuppression
from object_detection.ops.resize import spatial_size


@dataclasses.dataclass(eq=False)
class ProposalNetwork(Module):
    head: ProposalHead
    anchors: AnchorGenerator
    suppress: NonMaxSuppression
    # In training, anchors that cross the border are otherwise dropped.
    always_clip_anchors: bool = False

    def __call__(self, images: tf.Tensor, maps: list[tf.Tensor], mode: Mode) -> FirstStage:
        hidden, codes, logits = self.head(maps, mode)
        whole = self.anchors([spatial_size(x) for x in maps], spatial_size(images))
        anchors = box_ops.clip(whole, _window(tf.cast(tf.shape(images)[1:3], tf.float32)))
        if mode.training and not self.always_clip_anchors:
            inside = tf.reduce_all(anchors == whole, axis=1)
            # An image that is smaller than every anchor trains on the clipped ones.
            rows = tf.where(inside | ~tf.reduce_any(inside))[:, 0]
            anchors = tf.gather(anchors, rows)
            codes, logits = tf.gather(codes, rows, axis=1), tf.gather(logits, rows, axis=1)
        return FirstStage(tf.shape(images), maps, hidden, anchors, codes, logits)

    def propose(self, first: FirstStage, extent: tf.Tensor) -> Regions:
        """The best regions inside the unpadded `extent` [B, 2], best first."""
        boxes = CODER.decode(first.codes, first.anchors)
        found = self._survivors(first, boxes, extent)
        # The same as `found.boxes`, but differentiable.
        return Regions(box_ops.clip(found.gather(boxes), _window(extent)[:, None]), found.count)

    def detect(self, first: FirstStage, extent: tf.Tensor) -> Detections:
        """The proposals as detections of class 0. `raw_boxes` are relative to the padded image."""
        boxes, scores = CODER.decode(first.codes, first.anchors), tf.nn.softmax(first.logits)
        found = self._survivors(first, boxes, extent)
        return Detections(
            boxes=box_ops.scale(found.boxes, 1 / extent[:, None]),
            scores=found.scores,
            classes=found.classes,
            count=found.count,
            multiclass_scores=found.gather(scores),
            raw_boxes=box_ops.scale(boxes, 1 / first.image_size),
            raw_scores=scores,
        )

    def _survivors(self, first: FirstStage, boxes: tf.Tensor, extent: tf.Tensor) -> NmsResult:
        scores = tf.nn.softmax(tf.stop_gradient(first.logits))[..., 1:]
        return self.suppress(tf.stop_gradient(boxes)[:, :, None], scores, _window(extent))


def _window(size: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.zeros_like(size), size], axis=-1)
