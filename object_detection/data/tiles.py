"""Tiles at an image's own scale: random ones for training, and all of them for evaluation."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.core.types import Instances, Sample
from object_detection.data.augment import frames
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.frames import size_of, to_float
from object_detection.data.records.decoding import Decoder
from object_detection.data.tracing import no_autograph
from object_detection.ops.tiles import Tiling

# A cut object is kept if this share of both its sides is in view, or half the overlap of them.
_MIN_SIDE_IN_VIEW = 0.3


@dataclasses.dataclass(frozen=True)
class RandomTile:
    """Reads a tile that holds a random object, or in `background_share` of cases any tile."""

    tiling: Tiling
    background_share: float

    def __call__(self, decoder: Decoder, record: tf.Tensor, draws: Draws) -> Sample:
        def choose(
            found: Instances, image_size: tf.Tensor
        ) -> tuple[tf.Tensor, tf.Tensor, Instances]:
            size = tf.minimum(image_size, self.tiling.size)
            corner = self._corner(
                found.boxes * to_float(tf.tile(image_size, [2])), image_size, size, draws
            )
            found = frames.moved(found, to_float(image_size), -to_float(corner), to_float(size))
            return corner, size, _in_view(found, size, self.tiling)

        return _filled(decoder.window(record, choose), self.tiling)

    def _corner(
        self, boxes: tf.Tensor, image_size: tf.Tensor, size: tf.Tensor, draws: Draws
    ) -> tf.Tensor:
        count = tf.shape(boxes)[0]
        # The image itself serves as the last box, as a tile lies anywhere within a larger one.
        boxes = tf.concat([boxes, to_float(tf.pad(image_size, [[2, 0]]))[None]], axis=0)
        box = boxes[tf.where(draws.chance(self.background_share), count, draws.integer(0, count))]
        limits = tf.cast([tf.floor(box[:2]), tf.math.ceil(box[2:]) - to_float(size)], tf.int32)
        limits = tf.clip_by_value(limits, 0, image_size - size)
        return draws.integer(tf.reduce_min(limits, 0), tf.reduce_max(limits, 0) + 1, [2])


def all_tiles(sample: Sample, tiling: Tiling) -> tf.data.Dataset:
    """The `Sample` of each of `tiling.windows`, in that order."""
    windows = tf.numpy_function(tiling.windows, [size_of(sample)], tf.int32, stateful=False)

    def tile(window: tf.Tensor) -> Sample:
        size = window[2:] - window[:2]
        part = frames.window(sample, window[:2], size)
        return _filled(part._replace(instances=_in_view(part.instances, size, tiling)), tiling)

    return tf.data.Dataset.from_tensor_slices(tf.ensure_shape(windows, [None, 4])).map(
        no_autograph(tile)
    )


def _in_view(found: Instances, size: tf.Tensor, tiling: Tiling) -> Instances:
    """A share of the area would not do: it would drop objects that are far larger than a tile."""

    def sides(boxes: tf.Tensor) -> tf.Tensor:
        return (boxes[:, 2:] - boxes[:, :2]) * to_float(size)

    needed = tf.minimum(_MIN_SIDE_IN_VIEW * sides(found.boxes), tiling.overlap / 2)
    enough = sides(tf.clip_by_value(found.boxes, 0.0, 1.0)) >= needed
    return frames.in_view(found.select(tf.reduce_all(enough, axis=1)))


def _filled(sample: Sample, tiling: Tiling) -> Sample:
    """An image that is smaller than a tile gets black margins, and so keeps its scale."""
    return frames.pad(sample, tf.constant([0, 0]), tf.constant(tiling.size), None)
