"""Serialised `tf.train.Example`s to `Sample`s."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping

import tensorflow as tf

from object_detection.config.label_map import LabelMap
from object_detection.core.types import ImageLabels, Instances, Sample
from object_detection.data import images
from object_detection.data.annotations.limits import MAX_OVERSHOOT
from object_detection.data.pixel_range import LEVELS_KEY, RANGE_KEY, PixelRange
from object_detection.data.records import class_texts
from object_detection.data.records.class_texts import UNKNOWN_ID
from object_detection.data.tracing import FIX_MARK, require
from object_detection.ops.resize import resize

Features = Mapping[str, tf.Tensor]
# From an image's objects and size to a window's corner and size, and its objects, relative to it.
ChooseWindow = Callable[[Instances, tf.Tensor], tuple[tf.Tensor, tf.Tensor, Instances]]
_Part = Callable[[tf.Tensor], tf.Tensor]

_BOX_KEYS = tuple(f"image/object/bbox/{edge}" for edge in ("ymin", "xmin", "ymax", "xmax"))


@dataclasses.dataclass(frozen=True)
class Decoder:
    """Reads the chosen parts of a record."""

    num_classes: int = 0
    label_map: LabelMap | None = None
    masks: bool = False
    png_masks: bool = False
    num_keypoints: int = 0
    keypoint_depths: bool = False
    class_scores: bool = False
    additional_channels: int = 0
    image_labels: bool = False
    all_classes_by_default: bool = True  # For records that name no class of the whole image.
    pixel_range: PixelRange | None = None

    def __call__(self, record: tf.Tensor) -> Sample:
        """The record's image as uint8, with the objects that a model can use."""
        features = self.parse(record)
        image = self.image(features)
        instances = self.instances(features, tf.shape(image)[:2])
        return self._sample(features, image, _usable(instances, _name(features)))

    def window(self, record: tf.Tensor, choose: ChooseWindow) -> Sample:
        """One part of the record's image. The rest costs as little as the formats allow."""
        features = self.parse(record)
        whole, cut = images.open_as_annotated(
            features["image/encoded"], _annotated_size(features), self.pixel_range
        )
        found = dataclasses.replace(self, masks=False).instances(features, whole)
        count = tf.size(found.classes)
        if self.masks:
            # Their numbers stand in for the masks, until it is known which are in view.
            weights = _fitted(features["image/object/mask/weight"], count, 1)
            found = found._replace(masks=tf.range(count), mask_weights=weights)
        corner, size, found = choose(_usable(found, _name(features)), whole)
        part = functools.partial(images.window_of, corner=corner, size=size)
        if self.masks:
            found = found._replace(masks=self._masks(features, count, whole, found.masks, part))
        image = self._in_range(cut(corner, size), features)
        planes = [image, *map(part, self._additional_channels(features))]
        return self._sample(features, tf.concat(planes, axis=2), found)

    def _sample(self, features: Features, image: tf.Tensor, instances: Instances) -> Sample:
        return Sample(
            image,
            instances,
            features["image/source_id"],
            features["image/filename"],
            self._image_labels(features) if self.image_labels else None,
        )

    def parse(self, record: tf.Tensor) -> dict[str, tf.Tensor]:
        """The features that are needed, by their keys."""
        text = tf.io.FixedLenFeature((), tf.string, "")
        size = tf.io.FixedLenFeature((), tf.int64, 1)
        schema: dict[str, tf.io.FixedLenFeature | tf.io.VarLenFeature] = {
            key: tf.io.FixedLenSequenceFeature((), dtype, allow_missing=True)
            for key, dtype in self._list_types().items()
        }
        for name in ("encoded", "source_id", "filename", "key/sha256"):
            schema[f"image/{name}"] = text
        return tf.io.parse_single_example(
            record, schema | {"image/height": size, "image/width": size}
        )

    def _list_types(self) -> dict[str, tf.DType]:
        per_object = {"class/text": tf.string, "weight": tf.float32, "area": tf.float32}
        per_object |= dict.fromkeys(("class/label", "is_crowd", "difficult", "group_of"), tf.int64)
        if self.masks:
            per_object["mask"] = tf.string if self.png_masks else tf.float32
            per_object["mask/weight"] = tf.float32
        if self.num_keypoints:
            per_object |= {"keypoint/y": tf.float32, "keypoint/x": tf.float32}
            per_object["keypoint/visibility"] = tf.int64
        if self.keypoint_depths:
            per_object |= {"keypoint/z": tf.float32, "keypoint/z/weights": tf.float32}
        if self.class_scores:
            per_object["class/multiclass_scores"] = tf.float32
        types = {f"image/object/{key}": dtype for key, dtype in per_object.items()}
        if self.additional_channels:
            types["image/additional_channels/encoded"] = tf.string
        if self.pixel_range:
            types |= {RANGE_KEY: tf.float32, LEVELS_KEY: tf.float32}
        if self.image_labels:
            types |= {"image/class/text": tf.string, "image/class/confidence": tf.float32}
            for key in ("class/label", "neg_category_ids", "not_exhaustive_category_ids"):
                types[f"image/{key}"] = tf.int64
        return types | dict.fromkeys(_BOX_KEYS, tf.float32)

    def image(self, features: Features) -> tf.Tensor:
        """uint8 [height, width, 3 + additional channels]."""
        image = images.decode_as_annotated(
            features["image/encoded"], _annotated_size(features), self.pixel_range
        )
        image = self._in_range(image, features)
        planes = self._additional_channels(features)
        return tf.concat([image, *planes], axis=2) if planes else image

    def _in_range(self, image: tf.Tensor, features: Features) -> tf.Tensor:
        """Undoes the scaling of a conversion that had another range than the model."""
        wanted = self.pixel_range
        if wanted is None:
            return image
        was = _fitted(features[RANGE_KEY], 2, 0)
        is_scaled = (tf.size(features[LEVELS_KEY]) > 0) & (was[0] < was[1])
        differs = is_scaled & tf.reduce_any(was != tf.constant(list(wanted), tf.float32))
        return tf.cond(differs, lambda: images.rescaled(image, was, wanted), lambda: image)

    def _additional_channels(self, features: Features) -> list[tf.Tensor]:
        if not self.additional_channels:
            return []
        extra = _exactly(features, "image/additional_channels/encoded", self.additional_channels)
        return [images.decode_grey(plane) for plane in tf.unstack(extra, self.additional_channels)]

    def class_ids(self, features: Features, prefix: str) -> tf.Tensor:
        """int32 ids, from 1, of the classes under `prefix`. Texts win over numbers."""
        numbers = tf.cast(features[f"{prefix}/label"], tf.int32)
        if self.label_map is None:
            return numbers
        texts = features[f"{prefix}/text"]
        named = tf.reduce_any(class_texts.stripped(texts) != "")
        # Numbers beside blank texts count, but 0 is how some tools write "no class".
        numbers = tf.where((numbers == 0) & (tf.size(texts) > 0), UNKNOWN_ID, numbers)
        matched = class_texts.ids(texts, self.label_map)
        return tf.cond(named, lambda: matched, lambda: numbers)

    def instances(self, features: Features, size: tf.Tensor) -> Instances:
        """Every object as it was recorded. Masks get the image's `size`."""
        count = tf.size(features[_BOX_KEYS[0]])
        boxes = tf.stack([_exactly(features, key, count) for key in _BOX_KEYS], axis=1)
        ids = self.class_ids(features, "image/object/class")
        ids = _all_or_none(ids, count, UNKNOWN_ID, "image/object/class", features)

        def listed(name: str, default: float = 0) -> tf.Tensor:
            return _fitted(features[f"image/object/{name}"], count, default)

        flags = {name: listed(name) != 0 for name in ("is_crowd", "difficult", "group_of")}
        found = Instances(boxes, ids - 1, listed("weight", 1), area=listed("area"), **flags)
        if self.masks:
            masks = (_png_masks if self.png_masks else _numerical_masks)(features, count, size)
            found = found._replace(masks=masks, mask_weights=listed("mask/weight", 1))
        if self.num_keypoints:
            found = found._replace(**self._keypoints(features, count))
        if self.class_scores and self.num_classes:
            found = found._replace(class_scores=self._class_scores(features, found.classes))
        return found

    def _masks(
        self, features: Features, count: tf.Tensor, size: tf.Tensor, rows: tf.Tensor, part: _Part
    ) -> tf.Tensor:
        """That `part` of the masks numbered `rows`."""
        if self.png_masks:
            encoded = tf.gather(_exactly(features, "image/object/mask", count), rows)
            return _decoded_masks(encoded, size, part)
        masks = tf.gather(_numerical_masks(features, count, size), rows)
        return tf.transpose(part(tf.transpose(masks, [1, 2, 0])), [2, 0, 1])

    def _keypoints(self, features: Features, count: tf.Tensor) -> dict[str, tf.Tensor]:
        def table(name: str, default: float) -> tf.Tensor:
            key = f"image/object/keypoint/{name}"
            values = _all_or_none(features[key], count * self.num_keypoints, default, key, features)
            return tf.reshape(values, [count, self.num_keypoints])

        points = tf.stack([table("y", float("nan")), table("x", float("nan"))], axis=2)
        visibility = table("visibility", 2)
        labelled = (visibility == 1) | (visibility == 2)
        labelled &= tf.reduce_all(tf.math.is_finite(points), axis=2)
        fields = {
            "keypoints": tf.where(labelled[..., None], points, float("nan")),
            "keypoint_visibilities": labelled,
        }
        if self.keypoint_depths:
            fields["keypoint_depths"] = table("z", 0)
            fields["keypoint_depth_weights"] = table("z/weights", 0)
        return fields

    def _class_scores(self, features: Features, classes: tf.Tensor) -> tf.Tensor:
        key = "image/object/class/multiclass_scores"
        scores = _all_or_none(features[key], tf.size(classes) * self.num_classes, 0, key, features)
        scores = tf.reshape(scores, [-1, self.num_classes])
        return tf.where(tf.size(features[key]) > 0, scores, tf.one_hot(classes, self.num_classes))

    def _image_labels(self, features: Features) -> ImageLabels:
        def multi_hot(ids: tf.Tensor) -> tf.Tensor:
            one_hot = tf.one_hot(ids - 1, self.num_classes)
            return tf.minimum(tf.reduce_sum(one_hot, axis=0), 1.0)

        named = self.class_ids(features, "image/class")
        default = float(self.all_classes_by_default)
        return ImageLabels(
            tf.where(tf.size(named) > 0, multi_hot(named), default),
            multi_hot(features["image/neg_category_ids"]),
            multi_hot(features["image/not_exhaustive_category_ids"]),
        )


def learnable(sample: Sample, num_classes: int) -> Sample:
    """Passes `sample` on, unless a model of `num_classes` has no output for one of its objects."""
    largest = tf.reduce_max(sample.instances.classes) + 1
    fits = require(
        largest <= num_classes,
        _named(sample.filename, sample.source_id),
        "has the class id",
        largest,
        f"but num_classes is {num_classes}, so that class could never be learned.",
        FIX_MARK,
        "Set num_classes to the largest id, or correct the records.",
    )
    with tf.control_dependencies([fits]):
        return sample._replace(image=tf.identity(sample.image))


def _usable(instances: Instances, name: tf.Tensor) -> Instances:
    """Sorts and clips corners, and drops the objects without an extent or a known class."""
    boxes = instances.boxes
    not_a_number = tf.math.is_nan(boxes)
    in_pixels = (boxes < -MAX_OVERSHOOT) | (boxes > 1 + MAX_OVERSHOOT)
    normalised = require(
        ~tf.reduce_any(in_pixels),
        name,
        "has the box coordinate",
        tf.gather_nd(boxes, tf.where(in_pixels))[:1],
        "but boxes must run from 0 to 1: divide x by the image's width and y by its height",
    )
    with tf.control_dependencies([normalised]):
        first, second = tf.split(tf.clip_by_value(boxes, 0.0, 1.0), 2, axis=1)
    low, high = tf.minimum(first, second), tf.maximum(first, second)
    keep = tf.reduce_all(high > low, axis=1) & ~tf.reduce_any(not_a_number, axis=1)
    keep &= instances.classes >= -1  # Id 0 is class -1, which trains with no class set.
    return instances._replace(boxes=tf.concat([low, high], axis=1)).select(keep)


def _png_masks(features: Features, count: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    return _decoded_masks(_exactly(features, "image/object/mask", count), size, lambda mask: mask)


def _decoded_masks(files: tf.Tensor, size: tf.Tensor, part: _Part) -> tf.Tensor:
    def decode(encoded: tf.Tensor) -> tf.Tensor:
        mask = images.decode_mask(encoded)
        return part(_at_size(mask[None], size)[0, :, :, 0])

    masks = tf.cond(
        tf.size(files) > 0,
        lambda: tf.map_fn(decode, files, fn_output_signature=tf.uint8),
        lambda: tf.transpose(part(tf.zeros([size[0], size[1], 0], tf.uint8)), [2, 0, 1]),
    )
    return tf.ensure_shape(masks, [None, None, None])


def _numerical_masks(features: Features, count: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    height, width = tf.unstack(_annotated_size(features))
    values = _exactly(features, "image/object/mask", count * height * width)
    masks = tf.reshape(tf.cast(values > 0, tf.uint8), [count, height, width, 1])
    return _at_size(masks, size)[..., 0]


def _at_size(masks: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    fits = tf.reduce_all(tf.shape(masks)[1:3] == size)
    return tf.cond(fits, lambda: masks, lambda: resize(masks, size, "nearest"))


def _annotated_size(features: Features) -> tf.Tensor:
    return tf.cast([features["image/height"], features["image/width"]], tf.int32)


def _name(features: Features) -> tf.Tensor:
    return _named(features["image/filename"], features["image/source_id"])


def _named(filename: tf.Tensor, source_id: tf.Tensor) -> tf.Tensor:
    return "image " + tf.where(filename == "", source_id, filename)


def _require_length(
    fits: tf.Tensor, length: tf.Tensor, count: tf.Tensor | int, key: str, features: Features
) -> tf.Operation:
    return require(fits, _name(features), "has", length, f"values in {key} but needs", count)


def _exactly(features: Features, key: str, count: tf.Tensor | int) -> tf.Tensor:
    """The list under `key`, which must hold `count` values."""
    length = tf.size(features[key])
    with tf.control_dependencies([_require_length(length == count, length, count, key, features)]):
        return tf.identity(features[key])


def _all_or_none(
    values: tf.Tensor, count: tf.Tensor, default: float, key: str, features: Features
) -> tf.Tensor:
    """`values`, which must number `count`, or that many defaults if there are none."""
    length = tf.size(values)
    fits = (length == count) | (length == 0) | (count == 0)
    with tf.control_dependencies([_require_length(fits, length, count, key, features)]):
        return _fitted(values, count, default)


def _fitted(values: tf.Tensor, count: tf.Tensor, default: float) -> tf.Tensor:
    """`values`, cut or filled up to `count`."""
    return tf.concat([values, tf.fill([count], tf.constant(default, values.dtype))], 0)[:count]
