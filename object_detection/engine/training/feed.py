"""The batches of a run, from any step on."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from object_detection.builders import batch_builder, preprocessor_builder
from object_detection.core.detector import Detector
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
    """One worker's batches. Its devices, and the parts of an update, take them in turn."""
    config = pipeline.train_config
    workers = context.num_input_pipelines if context else 1
    parts = config.gradient_accumulation_steps
    per_step = parts * (devices.replicas // workers)
    sizes = multi_scale.sizes_of(pipeline, detector)
    return batch_builder.training_batches(
        config,
        pipeline.train_input_reader,
        pipeline.model,
        detector.preprocess,
        batch_size=devices.share_of_batch(config.batch_size, parts),
        seed=config.seed,
        first_batch=step * per_step,
        shard_index=context.input_pipeline_id if context else 0,
        shard_count=workers,
        preprocess_at=(lambda batch: sizes.preprocess_at(batch // per_step)) if sizes else None,
    )


class Feed:
    def __init__(
        self, pipeline: TrainEvalPipelineConfig, detector: Detector, devices: Devices, step: int
    ) -> None:
        self._pipeline, self._detector, self._devices = pipeline, detector, devices
        self._step = step
        self._open()
        self.element_spec = self._iterator.element_spec
        self._signature = signature_of(self.element_spec)

    def _open(self) -> None:
        pipeline, detector, devices, step = (
            self._pipeline,
            self._detector,
            self._devices,
            self._step,
        )
        self._opened_for_steps = pipeline.train_config.num_steps

        def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
            batches = worker_batches(pipeline, detector, devices, step, context)
            # Otherwise the strategy gives up static shapes, and fills a last step with empty
            # batches. Where the data does end, this claim fails, and `next` takes that as the end.
            endless = tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY)
            return batches.apply(endless)

        if devices.replicas == 1 and devices.kind == "CPU":
            self._iterator = iter(worker_batches(pipeline, detector, devices, step))
        else:
            self._iterator = iter(devices.strategy.distribute_datasets_from_function(dataset))

    def _follow_the_plan(self) -> None:
        """Fitting a run to a time moves the step at which mosaic and mixup end."""
        config = self._pipeline.train_config
        opened, planned = (
            preprocessor_builder.blends_on(config.data_augmentation_options, self._step, steps)
            for steps in (self._opened_for_steps, config.num_steps)
        )
        if opened != planned:
            self._open()

    def _next_batch(self) -> Any:
        # A mirrored iterator gives a None for each replica where the traced step has just one.
        return tf.nest.map_structure(
            lambda spec, value: None if spec is None else value,
            self._signature,
            next(self._iterator),
        )

    def next(self) -> list[Any] | None:
        """The batches of one update, or None once the reader's `num_epochs` are over."""
        reader = self._pipeline.train_input_reader
        parts = self._pipeline.train_config.gradient_accumulation_steps
        self._follow_the_plan()
        self._step += 1
        with faults.explaining(reader):
            try:
                return [self._next_batch() for _ in range(parts)]
            except StopIteration:
                return None
            except tf.errors.FailedPreconditionError as error:
                if reader.num_epochs and "infinite" in error.message:
                    return None
                raise
