"""What TFLite's own detection operation needs in order to decode and suppress a model's boxes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.export.halves import Halves
from object_detection.ops import boxes as box_ops
from object_detection.ops.coders import CenterSizeCoder
from object_detection.ops.nms import Suppression

NAME = "TFLite_Detection_PostProcess"

_PLAIN_CODER = CenterSizeCoder((1.0, 1.0), (1.0, 1.0))
_UNIT_ANCHOR = (-0.5, -0.5, 0.5, 0.5)
_SMALLEST_IOU = 1e-6  # The operation refuses 0.


class DetectionOp:
    """It knows only centre-and-size codes. Other boxes are decoded first, then written as such."""

    def __init__(self, halves: Halves, suppression: Suppression) -> None:
        self._halves, self.suppression = halves, suppression
        coder = getattr(halves.detector, "coder", None)
        self._takes_codes = isinstance(coder, CenterSizeCoder)
        self.coder = coder if isinstance(coder, CenterSizeCoder) else _PLAIN_CODER
        blanks = [tf.zeros(spec.shape) for spec in halves.output_specs]
        if self._takes_codes:
            self.anchors = halves.predictions(blanks).anchors.numpy()
        else:
            count = halves.candidates(blanks).boxes.shape[1]
            self.anchors = np.tile(np.array(_UNIT_ANCHOR, np.float32), (count, 1))

    def inputs(self, outputs: Sequence[tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        """Its first two inputs, codes [1, A, 4] and scores, from the network's `outputs`."""
        boxes, scores = self._halves.candidates(outputs)
        if self._takes_codes:
            codes = self._halves.predictions(outputs).codes
            return (codes if codes.shape[2] == 4 else codes[..., :4]), scores
        centers, sizes = box_ops.to_center_size(boxes)
        return tf.concat([centers, tf.math.log(tf.maximum(sizes, 1e-8))], axis=2), scores

    @property
    def centered_anchors(self) -> np.ndarray:
        """Its third input, [A, 4]: y centre, x centre, height and width."""
        low, high = np.split(self.anchors, 2, axis=1)
        return np.hstack([(low + high) / 2, high - low])

    @property
    def options(self) -> dict[str, bool | int | float]:
        suppression = self.suppression
        scales = map(float, (*self.coder.center_scale, *self.coder.size_scale))
        return {
            "max_detections": suppression.max_total,
            "max_classes_per_detection": 1,
            "use_regular_nms": not suppression.class_agnostic,
            "nms_score_threshold": float(suppression.score_threshold),
            "nms_iou_threshold": max(suppression.iou_threshold, _SMALLEST_IOU),
            **dict(zip(("y_scale", "x_scale", "h_scale", "w_scale"), scales, strict=True)),
            "num_classes": self._halves.detector.num_classes,
        }
