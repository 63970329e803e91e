"""The input of a training run: its batches, from any step on."""

from __future__ import annotations

import functools

import tensorflow as tf

from object_detection.builders import batch_builder, preprocessor_builder
from object_detection.core.detector import Detector
from object_detection.core.types import Batch
from object_detection.data.records import faults
from object_detection.engine.training import multi_scale
from object_detection.engine.training.devices import Devices
from object_detection.engine.training.step import signature_of
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


def worker_batches(
    pipeline: TrainEvalPipelineConfig,
    detector: Detector,
    devices: Devices,
    step: int = 0,
    context: tf.distribute.InputContext | None = None,
) -> tf.data.Dataset:
    """One worker's batches. Its devices and the accumulation steps take them in turn."""
    config = pipeline.train_config
    workers = context.num_input_pipelines if context else 1
    per_step = config.gradient_accumulation_steps * (devices.replicas // workers)
    sizes = multi_scale.sizes_of(pipeline, detector)
    return batch_builder.training_batches(
        config,
        pipeline.train_input_reader,
        pipeline.model,
        detector.preprocess,
        batch_size=devices.per_replica_batch_size(
            config.batch_size, config.gradient_accumulation_steps
        ),
        seed=config.seed,
        first_batch=step * per_step,
        shard_index=context.input_pipeline_id if context else 0,
        shard_count=workers,
        preprocess_at=(lambda batch: sizes.preprocess_at(batch // per_step)) if sizes else None,
    )


class Feed:
    """Iterates over the training batches, distributed over the replicas."""

    def __init__(
        self, pipeline: TrainEvalPipelineConfig, detector: Detector, devices: Devices, step: int
    ) -> None:
        self._pipeline, self._detector, self._devices = pipeline, detector, devices
        self._step = step
        self._open()
        self.element_spec = self._iterator.element_spec
        self._signature = signature_of(self.element_spec)

    def _open(self) -> None:
        devices = self._devices
        self._opened_for_steps = self._pipeline.train_config.num_steps
        batches = functools.partial(
            worker_batches, self._pipeline, self._detector, devices, self._step
        )

        def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
            # For a finite data set, the strategy drops static shapes and pads the last step with
            # empty batches. If the data does end, this assertion fails, and `next` handles that.
            endless = tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY)
            return batches(context).apply(endless)

        if devices.replicas == 1 and devices.kind == "CPU":
            self._iterator = iter(batches())
        else:
            self._iterator = iter(devices.strategy.distribute_datasets_from_function(dataset))

    def _reopen_if_blending_moved(self) -> None:
        """Fitting a run to a time moves the step at which mosaic and mixup end."""
        config = self._pipeline.train_config
        opened, planned = (
            preprocessor_builder.blends_on(config.data_augmentation_options, self._step, steps)
            for steps in (self._opened_for_steps, config.num_steps)
        )
        if opened != planned:
            self._open()

    def _next_batch(self) -> Batch:
        # A mirrored iterator gives a None for each replica where the traced step has just one.
        return tf.nest.map_structure(
            lambda spec, value: None if spec is None else value,
            self._signature,
            next(self._iterator),
        )

    def next(self) -> list[Batch] | None:
        """The batches of one update, or None once the reader's `num_epochs` are over."""
        reader = self._pipeline.train_input_reader
        count = self._pipeline.train_config.gradient_accumulation_steps
        self._reopen_if_blending_moved()
        self._step += 1
        with faults.explaining(reader):
            try:
                return [self._next_batch() for _ in range(count)]
            except StopIteration:
                return None
            except tf.errors.FailedPreconditionError as error:
                if reader.num_epochs and "infinite" in error.message:
                    return None
                raise
