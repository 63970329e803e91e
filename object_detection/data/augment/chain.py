"""Runs steps over a stream of samples, including the steps that take several.

Those take their partners from just before them in the stream. So no record is decoded twice, and
a sample still depends only on the seed and its position.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment.draws import Draws, Step, in_turn, only_if
from object_detection.data.tracing import no_autograph


@dataclasses.dataclass(frozen=True)
class Blend:
    """Mixes a sample with `partners` others. Outside a stream, it is its own partner."""

    mix: Callable[[Sequence[Sample], Draws], Sample]
    partners: int
    probability: float
    last_share: float  # Of the run, in which it is left out.

    def __call__(self, sample: Sample, draws: Draws) -> Sample:
        return self.of([sample] * (1 + self.partners), draws)

    def of(self, samples: Sequence[Sample], draws: Draws, is_on: tf.Tensor | bool = True) -> Sample:
        chosen = draws.chance(self.probability) & is_on
        return only_if(chosen, lambda: self.mix(samples, draws), samples[0])


def steps_on(last_share: float, num_steps: int) -> int:
    """For how many of a run's `num_steps` a blend is on. 0 stands for a run without end."""
    return round((1 - last_share) * num_steps) if last_share and num_steps else 2**32


class Item(NamedTuple):
    """What the stream carries."""

    number: tf.Tensor  # int64 []: its position among the samples of all shards.
    sample: Sample
    original_size: tf.Tensor  # int32 [2], as it was read.


@dataclasses.dataclass(frozen=True)
class Chain:
    """Steps in order. It is a step itself."""

    steps: tuple[Step, ...] = ()
    num_steps: int = 0  # Of the run.
    samples_per_step: int = 1

    def __call__(self, sample: Sample, draws: Draws) -> Sample:
        return in_turn(self.steps)(sample, draws)

    def then(self, step: Step) -> Chain:
        return dataclasses.replace(self, steps=(*self.steps, step))

    @property
    def lookback(self) -> int:
        """How many of the records before it a sample can depend on."""
        reach = 1
        for step in self.steps:
            reach *= 1 + step.partners if isinstance(step, Blend) else 1
        return reach - 1

    def over(
        self,
        records: tf.data.Dataset,
        read: Callable[[tf.Tensor, Draws], Sample],
        finish: Callable[[Item], object],
        *,
        seed: int,
        parallel_calls: int,
    ) -> tf.data.Dataset:
        """`finish(augmented item)` for each of `records`, which are (number, record).

        The first `lookback` results lack partners, and differ from those of a longer stream.
        """

        def first(number: tf.Tensor, record: tf.Tensor) -> tuple[Item, Draws]:
            draws = Draws(seed % 2**63, number)
            sample = read(record, draws)
            return Item(number, sample, tf.shape(sample.image)[:2]), draws

        def blended(blend: Blend, stage: int, item: Item, others: tuple) -> tuple[Item, Draws]:
            draws = Draws((seed + (stage << 48)) % 2**63, item.number)
            end = steps_on(blend.last_share, self.num_steps) * self.samples_per_step
            sample = blend.of([item.sample, *others], draws, item.number < end)
            return item._replace(sample=sample), draws

        # One `map` runs everything from one blend to the next.
        def mapped(end: Callable[[Item], object]) -> tf.data.Dataset:
            def run(*element: object) -> object:
                item, draws = begin(*element)
                return end(item._replace(sample=in_turn(waiting)(item.sample, draws)))

            return stream.map(no_autograph(run), parallel_calls)

        stream, spacing = records, 1
        begin: Callable[..., tuple[Item, Draws]] = first
        waiting: list[Step] = []
        for stage, step in enumerate(self.steps, 1):
            if isinstance(step, Blend):
                # Partners that are blends themselves lie so far apart that they share no image.
                stream = _with_earlier(mapped(lambda item: item), step.partners, spacing)
                begin, waiting = functools.partial(blended, step, stage), []
                spacing *= 1 + step.partners
            else:
                waiting.append(step)
        return mapped(finish)


def _with_earlier(items: tf.data.Dataset, count: int, spacing: int) -> tf.data.Dataset:
    """(item, every `spacing`-th sample before it). The first stands in for those before it."""
    layout = items.element_spec.sample
    specs = tf.nest.flatten(layout)
    # A state cannot hold the fields that are None.
    held = [index for index, spec in enumerate(specs) if isinstance(spec, tf.TensorSpec)]

    def packed(tensors: Sequence[tf.Tensor]) -> Sample:
        shaped = {i: tf.ensure_shape(t, specs[i].shape) for i, t in zip(held, tensors, strict=True)}
        return tf.nest.pack_sequence_as(layout, [shaped.get(i) for i in range(len(specs))])

    def advance(state: tuple[tf.Tensor, tuple], item: Item) -> tuple:
        started, earlier = state
        fields = tf.nest.flatten(item.sample)
        own = tuple(fields[index] for index in held)
        earlier = tf.cond(started, lambda: earlier, lambda: (own,) * len(earlier))
        partners = tuple(map(packed, earlier[spacing - 1 :: spacing]))
        return (tf.constant(True), (own, *earlier[:-1])), (item, partners)

    blank = tuple(tf.zeros([side or 0 for side in specs[i].shape], specs[i].dtype) for i in held)
    return items.scan((False, (blank,) * (count * spacing)), no_autograph(advance))
