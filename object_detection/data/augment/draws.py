"""Stateless randomness, and the ways to combine steps."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import tensorflow as tf

from object_detection.core.types import Sample

_DRAWS_PER_SAMPLE = 1 << 16

Number: TypeAlias = float | tf.Tensor


class Draws:
    """The random numbers of one sample: a pure function of `seed` and its `position`.

    Each call, as it is traced, gets a seed of its own. So a call inside a `tf.while_loop` would
    repeat itself: use `for_turn` there.
    """

    def __init__(self, seed: int | tf.Tensor, position: int | tf.Tensor) -> None:
        first = tf.cast(position, tf.int64) * _DRAWS_PER_SAMPLE
        self._base = tf.stack([tf.convert_to_tensor(seed, tf.int64), first])
        self._numbers = itertools.count()

    def seed(self) -> tf.Tensor:
        """int64 [2], for a stateless operation."""
        return self._base + [0, next(self._numbers)]

    def for_turn(self, turn: tf.Tensor) -> Draws:
        """Independent draws for one turn of a loop."""
        key = tf.raw_ops.StatelessRandomUniformFullInt(shape=[], seed=self.seed(), dtype=tf.int64)
        return Draws(key, turn)

    def uniform(self, low: Number = 0.0, high: Number = 1.0, shape: Sequence = ()) -> tf.Tensor:
        return low + (high - low) * self._unit(shape)

    def integer(self, low: Number, high: Number, shape: Sequence = ()) -> tf.Tensor:
        """int32 from `low` to just below `high`, or `low` if there is no such number."""
        span = tf.cast(tf.maximum(high - low, 0), tf.float32)
        return low + tf.cast(span * self._unit(shape), tf.int32)

    def chance(self, probability: Number, shape: Sequence = ()) -> tf.Tensor:
        return self._unit(shape) < probability

    def normal(self, shape: Sequence) -> tf.Tensor:
        return tf.raw_ops.StatelessRandomNormal(shape=shape, seed=self.seed())

    def _unit(self, shape: Sequence) -> tf.Tensor:
        shape = tf.convert_to_tensor(shape, tf.int32)
        return tf.raw_ops.StatelessRandomUniform(shape=shape, seed=self.seed())


Step = Callable[[Sample, Draws], Sample]


def in_turn(steps: Sequence[Step]) -> Step:
    def run(sample: Sample, draws: Draws) -> Sample:
        for step in steps:
            sample = step(sample, draws)
        return sample

    return run


def sometimes(probability: float, step: Step) -> Step:
    def run(sample: Sample, draws: Draws) -> Sample:
        return only_if(draws.chance(probability), lambda: step(sample, draws), sample)

    return step if probability >= 1 else run


def one_of(steps: Sequence[Step]) -> Step:
    """Runs one of `steps`, which must all give images of one dtype."""

    def run(sample: Sample, draws: Draws) -> Sample:
        branches = [lambda step=step: step(sample, draws) for step in steps]
        return tf.switch_case(draws.integer(0, len(steps)), branches)

    return steps[0] if len(steps) == 1 else run


def repeatedly(
    turns: tf.Tensor | int, change: Callable[[tf.Tensor, Sample], Sample], sample: Sample
) -> Sample:
    """Runs `change(turn, sample)` in a loop, which is traced once. Shapes must stay as they are."""
    # A loop cannot carry the fields that are None.
    fields = tf.nest.flatten(sample)
    carried = [index for index, field in enumerate(fields) if field is not None]

    def packed(tensors: Sequence[tf.Tensor]) -> Sample:
        by_index = dict(zip(carried, tensors, strict=True))
        return tf.nest.pack_sequence_as(sample, [by_index.get(i) for i in range(len(fields))])

    def body(turn: tf.Tensor, *tensors: tf.Tensor) -> list[tf.Tensor]:
        changed = tf.nest.flatten(change(turn, packed(tensors)))
        return [turn + 1, *(tf.ensure_shape(changed[i], fields[i].shape) for i in carried)]

    start = [tf.constant(0), *(fields[index] for index in carried)]
    return packed(tf.while_loop(lambda turn, *_: turn < turns, body, start)[1:])


def only_if(condition: tf.Tensor, change: Callable[[], Sample], sample: Sample) -> Sample:
    """`change()` if `condition` holds, else `sample` with an image of the same dtype."""
    dtypes = [sample.image.dtype]

    def changed() -> Sample:
        result = change()
        dtypes.append(result.image.dtype)
        return result

    # `tf.cond` traces its first branch first.
    return tf.cond(
        condition, changed, lambda: sample._replace(image=tf.cast(sample.image, dtypes[-1]))
    )
