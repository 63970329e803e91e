"""Models on drawn data, and their training step as the trainer makes it. Other scripts use this."""

# ruff: noqa: E402  # TensorFlow reads its defaults when it is imported.
from __future__ import annotations

import dataclasses

from object_detection.cli import startup

startup.prepare_tensorflow(quiet=True)

import tensorflow as tf

from object_detection.builders import model_builder, optimizer_builder
from object_detection.compat import adapters
from object_detection.config import catalogue, families, overrides
from object_detection.core.detector import Detector
from object_detection.data.records.drawn_records import write_drawn_records
from object_detection.engine.training import feed, memory, precision, step
from object_detection.engine.training.devices import Devices
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

PHOTO = (480, 640)
RATE = 1e-4


@dataclasses.dataclass(frozen=True)
class Workload:
    model: str  # A name from `object-detection models`.
    batch_size: int
    side: int = 320
    classes: int = 3
    objects: int = 20  # The most in one image.
    bfloat16: bool = False
    settings: tuple[str, ...] = ()  # As for `train --set`.

    def pipeline(self, folder: str) -> TrainEvalPipelineConfig:
        """The model's own recipe, on records that are drawn into `folder`."""
        pipeline = catalogue.find(self.model).config()
        family, config = families.block(pipeline.model), pipeline.train_config
        family.num_classes = self.classes
        shape = family.image_resizer.fixed_shape_resizer
        shape.height = shape.width = self.side
        config.batch_size, config.use_bfloat16 = self.batch_size, self.bfloat16
        config.ClearField("multi_scale")
        for option in config.data_augmentation_options:
            if option.HasField("random_scale_crop_and_pad_to_square"):
                option.random_scale_crop_and_pad_to_square.output_size = self.side
        paths = write_drawn_records(
            folder, 32, 1, size=PHOTO, max_objects=self.objects, sides=(0.03, 0.08)
        )
        reader = pipeline.train_input_reader
        reader.label_map_path = paths.label_map
        reader.tf_record_input_reader.input_path[:] = [paths.train]
        reader.max_number_of_boxes = max(self.objects, 100)
        for setting in self.settings:
            overrides.set_field(pipeline, setting)
        return pipeline


WORKLOADS = {
    "fpnlite": Workload("ssd_mobilenet_v2_fpnlite", 8),
    "fpnlite_90_classes": Workload("ssd_mobilenet_v2_fpnlite", 16, classes=90),
    "efficientdet_d0": Workload("efficientdet_d0", 4, side=512),
    "retinanet50": Workload("ssd_resnet50_v1_fpn", 4),
    "retinanet50_bfloat16": Workload("ssd_resnet50_v1_fpn", 4, bfloat16=True),
    "centernet": Workload("centernet_mobilenet_v2_fpn", 8),
    "yolov3_tiny": Workload("yolov3_tiny", 8),
    # Random weights need the norms, and XLA draws other noise than TensorFlow's own kernels.
    "dfine_nano": Workload(
        "dfine_nano",
        8,
        settings=(
            "model.detr.feature_extractor.freeze_batchnorm=false",
            "model.detr.d_fine.denoising_queries=0",
        ),
    ),
}


class Training:
    """A model with random weights, its batches, and its traced step."""

    def __init__(self, pipeline: TrainEvalPipelineConfig) -> None:
        config, devices = pipeline.train_config, Devices()
        self.detector: Detector = adapters.detector_of(model_builder.build(pipeline.model, True))
        variables = self.detector.trainable_variables
        self.optimizer, _ = optimizer_builder.build(config.optimizer)
        self.optimizer.create_slots(variables)
        dtype, _ = precision.choose(config, devices.kind, variables)
        options = step.StepOptions.from_config(config, devices.kind, dtype)
        self.update = step.TrainingStep(self.detector, self.optimizer, variables, options)
        self.batches = feed.Feed(pipeline, self.detector, devices, step=0)
        self.graph = self.update.trace(self.batches.element_spec)
        memory.use_huge_pages(memory.of_step(self.graph))
        self.rate = tf.constant(RATE)
