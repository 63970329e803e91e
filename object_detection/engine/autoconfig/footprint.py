"""How many images fit through a GPU at a time."""

from __future__ import annotations

from typing import NamedTuple

import tensorflow as tf

from object_detection.builders import batch_builder, model_builder
from object_detection.compat import adapters
from object_detection.config import families, multi_scale
from object_detection.core.detector import Mode
from object_detection.engine.training import memory, step
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

# A step's peak is near the size of the maps that it keeps. The rest is for the allocator's gaps.
_PEAK_TO_KEPT = 2
# A weight, its gradient, Adam's two moments, and its copy in the model that validates.
_COPIES_OF_WEIGHTS = 5
_SCRATCH = 1 << 30  # For cuDNN's convolutions.


class Footprint(NamedTuple):
    """An estimate of a training step's bytes in float32. Half precision needs fewer."""

    fixed: int
    each_image: int

    def images_in(self, available: int) -> int:
        return max((available - self.fixed) // self.each_image, 0)


def of_pipeline(config: TrainEvalPipelineConfig) -> Footprint:
    """Traces the model on one image of its largest training size, and runs nothing."""
    pipeline = TrainEvalPipelineConfig()
    pipeline.CopyFrom(config)
    if pipeline.train_config.HasField("multi_scale"):
        families.block(pipeline.model).image_resizer.CopyFrom(multi_scale.resizers(pipeline)[-1])
    with tf.device("CPU:0"):
        detector = adapters.detector_of(model_builder.build(pipeline.model, is_training=True))
    batches = batch_builder.training_batches(
        pipeline.train_config,
        pipeline.train_input_reader,
        pipeline.model,
        detector.preprocess,
        batch_size=1,
        seed=0,
    )
    forward = tf.function(
        lambda batch: step.losses_of(detector, batch, Mode(training=True), regularize=False),
        autograph=False,
    )
    graph = forward.get_concrete_function(step.signature_of(batches.element_spec)).graph
    weights = sum(v.shape.num_elements() * v.dtype.size for v in detector.variables)
    return Footprint(_SCRATCH + _COPIES_OF_WEIGHTS * weights, _PEAK_TO_KEPT * memory.of_step(graph))
