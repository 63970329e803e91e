"""`Sample`s to padded `Batch`es."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.core.types import Batch, GroundTruth, ImageLabels, Inputs, Instances, Sample
from object_detection.data.tracing import no_autograph
from object_detection.ops.resize import resize, spatial_size

Preprocess = Callable[[tf.Tensor], Sequence[tf.Tensor]]
# One image's tensors by name. `padded_batch` cannot carry the Nones of the named types.
Row = dict[str, tf.Tensor]

_PER_OBJECT = (*Instances._fields, "original_masks")


@dataclasses.dataclass(frozen=True)
class Batcher:
    """Brings samples to the model's size, and stacks them."""

    preprocess: Preprocess
    num_classes: int
    max_objects: int | None = None  # Cuts and pads to this many. None keeps every object.
    merge_equal_boxes: bool = False
    labeled_classes: bool = False  # Takes the image's own labels as the classes annotated in it.
    names: bool = False  # Strings cannot go to every device, so training leaves them out.
    original_images: bool = False
    original_additional_channels: bool = False
    original_masks: bool = False
    resize_method: str = "bilinear"

    def row(self, sample: Sample, original_size: tf.Tensor) -> Row:
        """Preprocesses one sample. `original_size` is that before augmentation."""
        images, true_shapes = self.preprocess(tf.cast(sample.image, tf.float32)[None])
        true_shape = tf.ensure_shape(tf.cast(true_shapes[0], tf.int32), [3])

        def fit(planes: tf.Tensor, method: str) -> tf.Tensor:
            # Only the result of `preprocess` says what it did: it may be a user's own.
            scaled = tf.saturate_cast(resize(planes, true_shape[:2], method), tf.uint8)
            margins = tf.stack(spatial_size(images)) - true_shape[:2]
            padded = tf.pad(scaled, [[0, 0], [0, margins[0]], [0, margins[1]], [0, 0]])
            return tf.ensure_shape(padded, [planes.shape[0], *images.shape[1:3], planes.shape[3]])

        row = self._objects(sample.instances)
        row |= {"image": images[0], "true_shape": true_shape, "original_size": original_size}
        if "masks" in row:
            if self.original_masks:
                row["original_masks"] = row["masks"]
            row["masks"] = fit(row["masks"][..., None], "nearest")[..., 0]
        if self.original_images:
            row["original_image"] = fit(sample.image[None, :, :, :3], self.resize_method)[0]
        if self.original_additional_channels and sample.image.shape[2] > 3:
            row["additional_channels"] = fit(sample.image[None, :, :, 3:], self.resize_method)[0]
        if self.names:
            row |= {"source_id": sample.source_id, "filename": sample.filename}
        if sample.image_labels is not None:
            row |= sample.image_labels._asdict()
        return row

    def _objects(self, instances: Instances) -> Row:
        if self.merge_equal_boxes:
            instances = _merged(instances, self.num_classes)
        row = {name: field for name, field in instances._asdict().items() if field is not None}
        count = tf.size(instances.classes)
        if self.max_objects is not None:
            row = {name: field[: self.max_objects] for name, field in row.items()}
            return row | {"count": tf.minimum(count, self.max_objects)}
        # Matching takes a maximum over the objects, so a batch has a row even if it has no object.
        missing = tf.maximum(1 - count, 0)
        return {name: _with_rows(field, missing) for name, field in row.items()} | {"count": count}

    def batches(self, rows: tf.data.Dataset, size: int, drop_remainder: bool) -> tf.data.Dataset:
        """Pads `rows` with zeros, below and to the right, and stacks them into `Batch`es."""
        shapes = {name: spec.shape.as_list() for name, spec in rows.element_spec.items()}
        for name in shapes.keys() & _PER_OBJECT:
            shapes[name][0] = self.max_objects
        padded = rows.padded_batch(size, shapes, drop_remainder=drop_remainder)
        return padded.map(no_autograph(self._batch))

    def _batch(self, rows: Row) -> Batch:
        labels = [rows[name] for name in ImageLabels._fields if name in rows]
        inputs = Inputs(rows["image"], rows["true_shape"])
        return Batch(
            inputs,
            self._groundtruth(rows, inputs),
            rows["original_size"],
            source_ids=rows.get("source_id"),
            original_images=rows.get("original_image"),
            filenames=rows.get("filename"),
            original_masks=rows.get("original_masks"),
            original_additional_channels=rows.get("additional_channels"),
            image_labels=ImageLabels(*labels) if labels else None,
        )

    def _groundtruth(self, rows: Row, inputs: Inputs) -> GroundTruth:
        fields = {name: rows[name] for name in GroundTruth._fields if name in rows}
        # [B, 1, 2]: the share of the padded input that each image fills.
        filled = tf.cast(inputs.true_shapes[:, None, :2], tf.float32)
        filled /= tf.cast(tf.shape(inputs.images)[1:3], tf.float32)
        fields["boxes"] *= tf.tile(filled, [1, 1, 2])
        if "keypoints" in rows:
            fields["keypoints"] *= filled[:, None]
            fields["keypoint_weights"] = tf.cast(rows["keypoint_visibilities"], tf.float32)
        if self.labeled_classes:
            fields["labeled_classes"] = rows["present"]
        if "class_scores" in rows:
            return GroundTruth(**fields | {"classes": rows["class_scores"]})
        classes = tf.where(GroundTruth(**fields).valid, rows["classes"], -1)
        classes = tf.ensure_shape(classes, rows["classes"].shape)
        return GroundTruth(**fields | {"classes": tf.one_hot(classes, self.num_classes)})


def _with_rows(field: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    return tf.pad(field, [[0, count]] + [[0, 0]] * (field.shape.rank - 1))


def _merged(instances: Instances, num_classes: int) -> Instances:
    """Keeps the first of equal boxes, and gives it the classes of them all."""
    scores = instances.class_scores
    if scores is None:
        scores = tf.one_hot(instances.classes, num_classes)
    equal = tf.reduce_all(instances.boxes[:, None] == instances.boxes[None], axis=2)
    equal = tf.cast(equal, tf.float32)
    is_first = tf.reduce_sum(tf.linalg.band_part(equal, -1, 0), axis=1) == 1
    return instances._replace(class_scores=tf.minimum(equal @ scores, 1.0)).select(is_first)
