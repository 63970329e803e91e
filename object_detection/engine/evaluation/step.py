"""Runs a detector over evaluation batches, on every local device of the current strategy."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import Detector, Mode
from object_detection.core.types import Batch, Detections, GroundTruth, Inputs
from object_detection.engine.training.devices import local_devices
from object_detection.engine.training.step import with_total

_Feed = tuple[Inputs, GroundTruth]
_DetectionsAndLosses = tuple[Detections, dict[str, tf.Tensor]]
_Traced = Callable[[Sequence[_Feed]], Sequence[_DetectionsAndLosses]]


class Outcome(NamedTuple):
    """One batch and what the detector made of it."""

    batch: Batch
    detections: Detections
    losses: dict[str, tf.Tensor]


class EvalStep:
    """Traces predict, losses and detect once, and runs that over `batches` any number of times.

    Each device takes a whole batch, not a share of one. Losses are normalised within a batch, so
    this keeps every figure the same on any number of devices. Workers do not share the batches:
    none waits for another, and all reach the same figures.
    """

    def __init__(self, detector: Detector, batches: tf.data.Dataset) -> None:
        self._detector, self._batches = detector, batches
        self._strategy = tf.distribute.get_strategy()
        names = local_devices()
        self._devices = len(names)
        self._mode = Mode(for_cpu=tf.DeviceSpec.from_string(names[0]).device_type == "CPU")
        self._static = getattr(detector, "needs_static_batch", False)
        self._traces: dict[tuple[int | None, ...], _Traced] = {}

    def warm_up(self) -> None:
        """Traces, so that a model that creates its variables when called has them."""
        if not self._static:
            self._trace((None,) * self._devices)
            return
        for batch in self._batches.take(1):
            self._run([batch])

    def __iter__(self) -> Iterator[Outcome]:
        batches = iter(self._batches)
        while group := list(itertools.islice(batches, self._devices)):
            yield from self._run(group)

    def _run(self, group: Sequence[Batch]) -> list[Outcome]:
        # Spare devices repeat the last batch, and their results are dropped.
        filled = [*group, *[group[-1]] * (self._devices - len(group))]
        sizes = tuple(len(batch.original_sizes) if self._static else None for batch in filled)
        results = self._trace(sizes)([(batch.inputs, batch.groundtruth) for batch in filled])
        return [Outcome(batch, *result) for batch, result in zip(group, results, strict=False)]

    def _trace(self, sizes: tuple[int | None, ...]) -> _Traced:
        if sizes not in self._traces:
            function = tf.function(self._on_each_device, autograph=False)
            self._traces[sizes] = function.get_concrete_function(list(map(self._spec, sizes)))
        return self._traces[sizes]

    def _spec(self, batch_size: int | None) -> _Feed:
        def sized(spec: tf.TypeSpec | None) -> tf.TensorSpec | None:
            if not isinstance(spec, tf.TensorSpec):
                return None
            return tf.TensorSpec([batch_size or spec.shape[0], *spec.shape[1:]], spec.dtype)

        element = self._batches.element_spec
        return tf.nest.map_structure(sized, (element.inputs, element.groundtruth))

    def _on_each_device(self, feeds: Sequence[_Feed]) -> Sequence[_DetectionsAndLosses]:
        strategy = self._strategy
        local_feeds = strategy.experimental_distribute_values_from_function(
            lambda context: feeds[context.replica_id_in_sync_group % len(feeds)]
        )
        step = tf.autograph.experimental.do_not_convert(self._step)
        return strategy.experimental_local_results(strategy.run(step, args=local_feeds))

    def _step(self, inputs: Inputs, truth: GroundTruth) -> _DetectionsAndLosses:
        detector = self._detector
        predictions = detector.predict(inputs, self._mode, truth)
        losses = dict(detector.losses(predictions, inputs.true_shapes, truth, self._mode))
        losses = with_total(losses, detector.regularization_losses())
        detections = detector.detect(predictions, inputs.true_shapes)
        unused = ("multiclass_scores", "anchor_indices", "raw_boxes", "raw_scores")
        return detections._replace(**dict.fromkeys(unused)), losses
