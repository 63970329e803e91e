"""Training at several input sizes. The size of a step depends only on the seed and the step."""

from __future__ import annotations

import functools
from typing import TypeVar

import numpy as np
import tensorflow as tf

from object_detection.config import multi_scale as settings
from object_detection.core.detector import INFERENCE, Detector
from object_detection.core.errors import InputError
from object_detection.core.types import Inputs
from object_detection.data.batching import Preprocess
from object_detection.detectors.common.builders import resizers
from object_detection.nn import layers
from object_detection.nn.detector import NetworkDetector
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_DRAWS = 1 << 16  # Then the sizes come again in the same order.
_Steps = TypeVar("_Steps", tf.Tensor, np.ndarray)


def sizes_of(pipeline: TrainEvalPipelineConfig, detector: Detector) -> Sizes | None:
    """None for a run at one size."""
    return Sizes(pipeline, detector) if pipeline.train_config.HasField("multi_scale") else None


class Sizes:
    """The input size at each step of a run. `train_config.seed` must be set."""

    def __init__(self, pipeline: TrainEvalPipelineConfig, detector: Detector) -> None:
        if not isinstance(detector, NetworkDetector):
            raise InputError(
                "A DetectionModel of your own resizes its images itself, so their size cannot be"
                " changed for it.",
                place=settings.FIELD,
                fix="Remove the block. The augmentation `random_scale_crop_and_pad_to_square`"
                " varies the size of objects for any model.",
            )
        self._resizers = settings.resizers(pipeline)
        self._channels = 3 + pipeline.train_input_reader.num_additional_channels
        self._detectors = [detector.with_resizer(resizers.build(each)) for each in self._resizers]
        self._steps_per_draw = pipeline.train_config.multi_scale.every_n_steps
        # Unlike NumPy's newer generators, this one draws the same in every release.
        random = np.random.RandomState(pipeline.train_config.seed)
        self._draws = random.randint(len(self._resizers), size=_DRAWS, dtype=np.int32)

    def preprocess_at(self, step: tf.Tensor) -> Preprocess:
        """The model's `preprocess` at the size of a step. Its height and width are not static."""
        choice = tf.gather(self._draws, self._draw_number(step))

        def preprocess(images: tf.Tensor) -> Inputs:
            branches = [functools.partial(each.preprocess, images) for each in self._detectors]
            return tf.switch_case(choice, branches)

        return preprocess

    def require_usable(self, device_kind: str) -> None:
        """Raises if the device, or a feature extractor of the user's own, needs a single size."""
        if device_kind == "TPU":
            problem = "A TPU needs all batches to have one size."
            raise InputError(problem, place=settings.FIELD, fix="Remove the block.")
        if not layers.wrapped_objects(self._detectors[0]):
            return
        for resizer, detector in zip(self._resizers, self._detectors, strict=True):
            images = detector.preprocess(tf.zeros([1, 64, 64, self._channels])).images
            try:
                detector.extractor(images, INFERENCE)
            except (ValueError, tf.errors.InvalidArgumentError) as error:
                raise InputError(
                    f"The feature extractor cannot take images of {settings.describe(resizer)}:"
                    f" {error}",
                    place=settings.FIELD,
                    fix="Choose sizes that it can take, or remove the block.",
                ) from error

    def table(self, steps: range) -> str:
        """How often each size was used in `steps`, which count from 0."""
        choices = self._draws[self._draw_number(np.arange(steps.start, steps.stop))]
        counts = np.bincount(choices, minlength=len(self._resizers))
        lines = [f"Input sizes in steps {steps.start + 1:,} to {steps.stop:,}:"]
        lines.append(f"{'size':>11} {'steps':>9} {'share':>6}")
        for resizer, count in zip(self._resizers, counts, strict=True):
            lines.append(f"{settings.describe(resizer):>11} {count:>9,} {count / len(steps):>6.0%}")
        return "\n".join(lines)

    def _draw_number(self, step: _Steps) -> _Steps:
        return step // self._steps_per_draw % _DRAWS
