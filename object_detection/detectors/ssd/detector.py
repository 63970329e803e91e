"""The single-shot detector: features, then a box and class logits for every anchor."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import INFERENCE, Mode
from object_detection.core.types import Detections, GroundTruth, Inputs
from object_detection.detectors.common.network import AnchorCodes, DenseDetector
from object_detection.detectors.common.postprocessing import Postprocessor, visible_share
from object_detection.detectors.common.targets import AnchorAssigner
from object_detection.detectors.ssd.aligned import AlignedAssigner
from object_detection.detectors.ssd.loss import SSDLoss
from object_detection.detectors.ssd.masks import MaskCodes, PrototypeHead
from object_detection.nn.detector import ClassLayer
from object_detection.nn.extractor import Features
from object_detection.nn.heads.anchor_heads import AnchorHead
from object_detection.ops.anchors import AnchorGenerator
from object_detection.ops.coders import BoxCoder, CenterSizeCoder, KeypointCoder
from object_detection.ops.resize import Resizer, spatial_size


class SSDPredictions(NamedTuple):
    images: tf.Tensor  # [B, H, W, channels]
    feature_maps: list[tf.Tensor]
    anchors: tf.Tensor  # [A, 4]
    codes: tf.Tensor  # [B, A, code size]
    logits: tf.Tensor  # [B, A, C], or C + 1 with a background column first
    prototypes: tf.Tensor | None = None  # With `mask_coefficients`, as in `MaskCodes`.
    mask_coefficients: tf.Tensor | None = None

    @property
    def mask_codes(self) -> MaskCodes:
        return MaskCodes(self.prototypes, self.mask_coefficients)


@dataclasses.dataclass(eq=False)
class SSD(DenseDetector[SSDPredictions]):
    num_classes: int
    resizer: Resizer
    extractor: Features
    head: AnchorHead
    anchors: AnchorGenerator
    coder: BoxCoder
    assigner: AnchorAssigner | AlignedAssigner
    loss: SSDLoss
    postprocessor: Postprocessor
    has_background: bool
    mask_head: PrototypeHead | None = None

    pads_normalized = True
    raw_fields = ("codes", "logits")

    def class_layers(self) -> list[ClassLayer]:
        background = self.head.options.class_columns - self.num_classes
        softmax = bool(background) and self.postprocessor.to_scores.activation is tf.nn.softmax
        outputs = (branch.steps[-1] for branch in self.head.class_branches)
        return [ClassLayer(output, background, softmax=softmax) for output in outputs]

    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> SSDPredictions:
        maps = self.extractor(inputs.images, mode)
        anchors = self.anchors([spatial_size(x) for x in maps], spatial_size(inputs.images))
        mask_codes = self.mask_head(maps, mode) if self.mask_head else ()
        return SSDPredictions(inputs.images, maps, anchors, *self.head(maps, mode), *mask_codes)

    def losses(
        self,
        predictions: SSDPredictions,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        anchors, codes, logits = predictions.anchors, predictions.codes, predictions.logits
        boxes = self.coder.decode(codes, anchors)
        if isinstance(self.assigner, AlignedAssigner):
            targets = self.assigner(anchors, groundtruth, boxes, logits)
        else:
            targets = self.assigner(anchors, groundtruth)
        size = tf.cast(tf.stack(spatial_size(predictions.images)), tf.float32)
        terms = self.loss(codes, logits, boxes, targets, mode, size)
        if head := self.mask_head:
            terms["Loss/mask_loss"] = head.loss(predictions.mask_codes, targets, groundtruth)
        return terms

    def detect(self, predictions: SSDPredictions, true_shapes: tf.Tensor) -> Detections:
        codes, anchors = predictions.codes, predictions.anchors
        keypoints = None
        if isinstance(self.coder, KeypointCoder):
            keypoints = self.coder.decode_keypoints(codes, anchors)
        extent = visible_share(true_shapes, predictions.images)
        found = self.postprocessor(
            self.coder.decode(codes, anchors)[:, :, None],
            predictions.logits,
            extent,
            has_background=self.has_background,
            keypoints=keypoints,
        )
        if self.mask_head is None:
            return found
        return found._replace(masks=self.mask_head.masks(predictions.mask_codes, found, extent))

    def anchor_codes(self, predictions: SSDPredictions) -> AnchorCodes | None:
        if not isinstance(self.coder, CenterSizeCoder):
            return None
        codes = predictions.codes  # Keypoints may follow the box.
        return AnchorCodes(
            codes if codes.shape[2] == 4 else codes[..., :4], predictions.anchors, self.coder
        )
