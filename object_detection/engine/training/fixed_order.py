"""Makes a training step on the CPU deterministic, by fixing the order of every sum.

Rounding makes a sum of three or more terms depend on their order. TensorFlow leaves that order to
the timing of its threads in two ops:

- `AddN`, which adds the gradients of a tensor that has several uses, starts with a term that no
  other op still reads. In a large graph, the memory optimizer also has it add terms as they arrive.
- `CropAndResizeGradImage` lets several threads add into one map, without a lock.

`enable_op_determinism` mends only the second, holds for the whole process, and refuses the unseeded
random ops of users' models.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator

import tensorflow as tf

from object_detection.core import tf_internals

_JOINS_ADDITIONS = "arithmetic_optimization"


def tracing() -> contextlib.AbstractContextManager[None]:
    """Replaces those two ops in what is traced inside it. Call the result inside `running`."""
    return tf_internals.substituting_ops(_in_fixed_order)


@contextlib.contextmanager
def running() -> Iterator[None]:
    """Turns off the graph optimizer that would make an `AddN` of any chain of additions."""
    before = tf.config.optimizer.get_experimental_options().get(_JOINS_ADDITIONS)
    tf.config.optimizer.set_experimental_options({_JOINS_ADDITIONS: False})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({_JOINS_ADDITIONS: before})


def _in_fixed_order(op: tf.Operation) -> tf.Tensor | None:
    if op.type == "AddN" and len(op.inputs) > 2 and op.outputs[0].dtype.is_floating:
        total = functools.reduce(tf.add, op.inputs)
    elif op.type == "CropAndResizeGradImage":
        crops, boxes, sources, shape = op.inputs
        total = _crop_and_resize_gradient(
            crops, boxes, sources, shape, op.get_attr("method") == b"nearest"
        )
        total = tf.cast(total, op.outputs[0].dtype)
    else:
        return None
    total.set_shape(op.outputs[0].shape)
    return total


def _crop_and_resize_gradient(
    crops: tf.Tensor, boxes: tf.Tensor, sources: tf.Tensor, shape: tf.Tensor, nearest: bool
) -> tf.Tensor:
    """Adds each cell of `crops` [n, ch, cw, c] to the cells of [B, h, w, c] that it was read from.

    That is a product with a sparse matrix, in which each cell's sum is left to one thread.
    """
    count, crop_height, crop_width, channels = tf.unstack(tf.shape(crops), 4)
    batch, height, width, _ = tf.unstack(shape, 4)
    top, left, bottom, right = tf.unstack(boxes, 4, axis=1)
    rows, row_weights = _neighbours(top, bottom, crop_height, height, nearest)
    columns, column_weights = _neighbours(left, right, crop_width, width, nearest)

    rows += sources[:, None, None] * height
    cells = rows[:, :, None, :, None] * width + columns[:, None, :, None, :]  # [n, ch, cw, 2, 2]
    weights = row_weights[:, :, None, :, None] * column_weights[:, None, :, None, :]
    samples = count * crop_height * crop_width
    places = tf.stack([tf.range(4 * samples) // 4, tf.reshape(cells, [-1])], axis=1)
    reading = tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=tf.cast(places, tf.int64),
        values=tf.reshape(weights, [-1]),
        dense_shape=tf.cast([samples, batch * height * width], tf.int64),
    )
    # With `transpose_a`, threads would share the sums again.
    spreading = tf.raw_ops.SparseMatrixTranspose(input=reading, type=tf.float32)
    spread = tf.raw_ops.SparseMatrixMatMul(a=spreading, b=tf.reshape(crops, [samples, channels]))
    return tf.reshape(spread, shape)


def _neighbours(
    start: tf.Tensor, end: tf.Tensor, samples: tf.Tensor, side: tf.Tensor, nearest: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """Along one axis, the two cells around each sample and their weights: [n, samples, 2] each."""
    start, end = start[:, None], end[:, None]
    last, gaps = tf.cast(side - 1, tf.float32), tf.cast(samples - 1, tf.float32)
    spaced = start * last + tf.range(gaps + 1) * ((end - start) * last / gaps)
    places = tf.where(samples > 1, spaced, (start + end) / 2 * last)
    inside = (places >= 0) & (places <= last)
    places = tf.where(inside, tf.floor(places + 0.5) if nearest else places, 0.0)
    before, after = tf.floor(places), tf.math.ceil(places)
    weights = tf.stack([1 - (places - before), places - before], axis=2)
    cells = tf.cast(tf.stack([before, after], axis=2), tf.int32)
    return cells, tf.where(inside[..., None], weights, 0.0)
