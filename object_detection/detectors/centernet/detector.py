"""The detector: features, a head for each quantity, and the tasks that train and read them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import INFERENCE, Mode
from object_detection.core.types import Detections, GroundTruth, Inputs
from object_detection.detectors.centernet.grid import GridTruth, HeadOutput, Outputs, Peaks
from object_detection.detectors.centernet.keypoints import FoundKeypoints, KeypointTask
from object_detection.detectors.centernet.objects import CENTER, MASK, BoxTask, CenterTask, MaskTask
from object_detection.detectors.common.network import OneStageDetector
from object_detection.nn.detector import ClassLayer, SuppressionChange
from object_detection.nn.extractor import Features
from object_detection.nn.heads.cell_heads import CellHead
from object_detection.ops import boxes as box_ops
from object_detection.ops import heatmaps
from object_detection.ops import keypoints as keypoint_ops
from object_detection.ops.nms import NonMaxSuppression
from object_detection.ops.resize import Resizer, spatial_size

_WHOLE_IMAGE = (0.0, 0.0, 1.0, 1.0)


class CenterNetPredictions(NamedTuple):
    """Each list has one [B, h, w, c] for each output of the backbone."""

    images: tf.Tensor  # [B, H, W, channels]
    # Empty if `maps` may no longer be what the heads make of them.
    features: list[tf.Tensor]
    maps: dict[str, list[tf.Tensor]]  # By the head's name.


@dataclasses.dataclass(eq=False)
class CenterNet(OneStageDetector[CenterNetPredictions]):
    num_classes: int
    resizer: Resizer
    extractor: Features
    stride: int
    heads: dict[str, list[CellHead]]
    centers: CenterTask
    boxes: BoxTask | None = None  # Without it, boxes enclose the keypoints.
    keypoints: Sequence[KeypointTask] = ()
    masks: MaskTask | None = None
    suppress: NonMaxSuppression | None = None

    raw_fields = ("maps",)

    def class_layers(self) -> list[ClassLayer]:
        return [ClassLayer(head.output) for head in self.heads[CENTER] + self.heads.get(MASK, [])]

    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> CenterNetPredictions:
        features = self.extractor(inputs.images, mode)
        maps = {
            name: [head(x) for head, x in zip(heads, features, strict=True)]
            for name, heads in self.heads.items()
        }
        return CenterNetPredictions(inputs.images, features, maps)

    def losses(
        self,
        predictions: CenterNetPredictions,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        size = spatial_size(predictions.maps[CENTER][-1])
        extent = tf.cast(tf.stack(spatial_size(predictions.images)), tf.float32) / self.stride
        grid = GridTruth(groundtruth, extent, size, heatmaps.within(self._cells(true_shapes), size))
        outputs = self._outputs(predictions)
        return {
            f"Loss/{name}": loss
            for task in (self.centers, self.boxes, *self.keypoints, self.masks)
            if task is not None
            for name, loss in task.losses(outputs, grid).items()
        }

    def detect(self, predictions: CenterNetPredictions, true_shapes: tf.Tensor) -> Detections:
        outputs = self._outputs(predictions)
        peaks, class_scores = self.centers.decode(outputs, tf.cast(true_shapes[:, :2], tf.float32))
        to_image = 1 / self._cells(true_shapes)[:, None]
        strided = None if self.boxes is None else self.boxes.decode(outputs, peaks)
        points = self._keypoints(outputs, peaks, strided, to_image)
        if strided is not None:
            boxes = tf.clip_by_value(box_ops.scale(strided, to_image), 0.0, 1.0)
        else:
            boxes = keypoint_ops.enclosing_boxes(points.points)
        found = Detections(
            boxes=boxes,
            scores=peaks.scores,
            classes=peaks.classes,
            count=tf.reduce_sum(tf.cast(peaks.scores > 0, tf.int32), axis=1),
            multiclass_scores=class_scores,
            keypoints=points.points,
            keypoint_scores=points.scores,
            keypoint_depths=points.depths,
            strided_boxes=strided,
        )
        if self.masks is not None:
            in_cells = box_ops.scale(boxes, 1 / to_image)
            found = found._replace(masks=self.masks.decode(outputs, in_cells, peaks.classes))
        found = self._rescored(self._suppressed(found))
        kept = tf.range(found.scores.shape[1]) < found.count[:, None]
        return _for_each_row(found, functools.partial(_zero_unless, kept))

    def with_suppression(self, change: SuppressionChange) -> CenterNet:
        return dataclasses.replace(self, suppress=self.suppress and change(self.suppress))

    def with_raw_outputs(
        self, predictions: CenterNetPredictions, outputs: list[tf.Tensor]
    ) -> CenterNetPredictions:
        return super().with_raw_outputs(predictions, outputs)._replace(features=[])

    def _cells(self, true_shapes: tf.Tensor) -> tf.Tensor:
        """[B, 2]: the size of each unpadded image, in cells."""
        return tf.cast(true_shapes[:, :2], tf.float32) / self.stride

    def _outputs(self, predictions: CenterNetPredictions) -> Outputs:
        """Sizes, offsets and regressions are read at a few cells, so their heads run only there.

        A traced graph then drops the whole maps of those heads, as nothing uses them.
        """

        def output(head: CellHead, level: int, whole: tf.Tensor) -> HeadOutput:
            if predictions.features and head.reads_patches and not tf.executing_eagerly():
                features = predictions.features[level]
                return HeadOutput(whole, functools.partial(head.at_cells, features))
            return HeadOutput(whole, functools.partial(heatmaps.at_cells, whole))

        return {
            name: [output(self.heads[name][level], level, x) for level, x in enumerate(maps)]
            for name, maps in predictions.maps.items()
        }

    @property
    def _keypoint_ids(self) -> list[int]:
        """Detections hold the keypoints of all tasks, in this order."""
        return sorted({index for task in self.keypoints for index in task.keypoints.indices})

    def _keypoints(
        self, outputs: Outputs, peaks: Peaks, boxes: tf.Tensor | None, to_image: tf.Tensor
    ) -> FoundKeypoints:
        """In 0..1 of the image, and zeros where a keypoint is not of the object's class."""
        if not self.keypoints:
            return FoundKeypoints(None, None)
        parts: list[list[tf.Tensor]] = [[], [], []]
        for task in self.keypoints:
            own, is_own = task.keypoints.indices, peaks.classes == task.keypoints.class_id
            places = [own.index(id_) if id_ in own else 0 for id_ in self._keypoint_ids]
            wanted = is_own[..., None] & tf.constant([id_ in own for id_ in self._keypoint_ids])
            for part, values in zip(parts, task.decode(outputs, peaks, boxes), strict=True):
                if values is not None:
                    part.append(_zero_unless(wanted, tf.gather(values, places, axis=2)))
        points, scores = tf.add_n(parts[0]) * to_image[:, None], tf.add_n(parts[1])
        if all(task.clips for task in self.keypoints):
            in_image = keypoint_ops.inside(points, tf.constant(_WHOLE_IMAGE))
            points, scores = tf.clip_by_value(points, 0.0, 1.0), _zero_unless(in_image, scores)
        return FoundKeypoints(points, scores, tf.add_n(parts[2]) if parts[2] else None)

    def _suppressed(self, found: Detections) -> Detections:
        if self.suppress is None:
            return found
        scores = tf.one_hot(found.classes, self.num_classes) * found.scores[..., None]
        images = tf.zeros_like(found.boxes[:, 0]) + _WHOLE_IMAGE
        kept = self.suppress(found.boxes[:, :, None], scores, images)
        return _for_each_row(found, kept.gather)._replace(scores=kept.scores, count=kept.count)

    def _rescored(self, found: Detections) -> Detections:
        tasks = [task for task in self.keypoints if task.rescoring_threshold is not None]
        if not tasks:
            return found
        scores = found.scores
        for task in tasks:
            places = [self._keypoint_ids.index(id_) for id_ in task.keypoints.indices]
            own_scores = tf.gather(found.keypoint_scores, places, axis=2)
            scores = task.rescored(scores, found.classes, own_scores)
        order = tf.math.top_k(scores, scores.shape[1]).indices
        reordered = functools.partial(tf.gather, indices=order, batch_dims=1)
        return _for_each_row(found._replace(scores=scores), reordered)


def _for_each_row(found: Detections, change: Callable[[tf.Tensor], tf.Tensor]) -> Detections:
    """Changes every field that has a row for each detection."""
    fields = found._asdict().items()
    return found._replace(**{k: change(v) for k, v in fields if v is not None and k != "count"})


def _zero_unless(kept: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """`kept` (bool) has the leading axes of `values`."""
    trailing = (None,) * (values.shape.rank - kept.shape.rank)
    return values * tf.cast(kept, values.dtype)[(..., *trailing)]
