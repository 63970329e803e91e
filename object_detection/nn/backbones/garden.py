"""Model Garden's MobileNet v4, MobileDet and SpineNet. They need the extra `[garden]`."""

from __future__ import annotations

import abc
import importlib
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import ClassVar

import tensorflow as tf
import tf_keras

from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.keras_layer import KerasLayer
from object_detection.nn.style import Norm, Regularizer, Style
from object_detection.ops.resize import pad_to_multiple, spatial_size

# Only the regulariser and the batch norms' settings reach these networks.
STYLE = Style(regularizer=Regularizer(l2=4e-5), norm=Norm(momentum=0.95))

_LEVELS = range(2, 6)
_PROBED_SIDE = 128


class _Network(KerasLayer):
    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """The maps of `_LEVELS`, then any others."""
        return self.outputs(images, mode)


class GardenBackbone(Backbone, abc.ABC):
    """One Keras model that gives all levels. Its stages are `level_2` to `level_5`."""

    title: ClassVar[str]
    key: ClassVar[str]  # Its name in checkpoints.
    input_multiple: ClassVar[int] = 1

    def __init__(self, options: Options) -> None:
        style = options.style(STYLE)
        norm, penalty = style.norm or Norm(), style.regularizer
        model = self.make(
            self._library(),
            options,
            input_specs=tf_keras.layers.InputSpec(shape=[None, None, None, options.in_channels]),
            kernel_regularizer=penalty and tf_keras.regularizers.L1L2(penalty.l1, penalty.l2 / 2),
            norm_momentum=norm.momentum,
            norm_epsilon=norm.epsilon,
        )
        levels = tf_keras.Model(model.inputs, [model.output[str(level)] for level in _LEVELS])
        self.network = _Network(levels, frozen=options.frozen_norm)
        maps = self.network.probe([1, _PROBED_SIDE, _PROBED_SIDE, options.in_channels])
        self.set_stages(
            [
                Stage(f"level_{level}", self.network, x.shape[-1], 2**level)
                for level, x in zip(_LEVELS, maps, strict=True)
            ]
        )

    @abc.abstractmethod
    def make(self, library: ModuleType, options: Options, **common: object) -> tf_keras.Model:
        """A model from images to a dict of maps by level, from Model Garden's `backbones`."""

    def _library(self) -> ModuleType:
        try:
            return importlib.import_module("official.vision.modeling.backbones")
        except ModuleNotFoundError as error:
            raise InputError(
                f"{self.title} comes from Model Garden, and its package {error.name} is not"
                " installed.",
                place="feature_extractor.type",
                fix='Install this library with its extra: pip install ".[garden]".',
            ) from None

    def stage_maps(self, x: tf.Tensor, mode: Mode) -> Iterator[tuple[str, tf.Tensor]]:
        maps = self.network(pad_to_multiple(x, self.input_multiple), mode)
        for stage, y in zip(self.stages, maps, strict=False):
            height, width = ((side + stage.stride - 1) // stage.stride for side in spatial_size(x))
            yield stage.name, y if self.input_multiple == 1 else y[:, :height, :width]

    def checkpoint_names(self) -> Mapping[str, object]:
        return {self.key: self.network}

    @classmethod
    def identify(cls, kernels: Kernels) -> str | None:
        return cls.title if any(f"/{cls.key}/" in path for path in kernels) else None


class MobileNetV4(GardenBackbone):
    """arXiv:2404.10518. `variant` counts its convolutional sizes from the smallest."""

    title, key = "MobileNet v4", "mobilenet_v4"

    def make(self, library: ModuleType, options: Options, **common: object) -> tf_keras.Model:
        size = ("Small", "Medium", "Large")[options.variant]
        return library.MobileNet(f"MobileNetV4Conv{size}", options.multiplier, **common)


class MobileDet(GardenBackbone):
    """arXiv:2004.14525. `variant` counts the devices that it was searched for."""

    title, key = "MobileDet", "mobiledet"

    def make(self, library: ModuleType, options: Options, **common: object) -> tf_keras.Model:
        device = ("CPU", "DSP", "EdgeTPU", "GPU")[options.variant]
        return library.MobileDet(f"MobileDet{device}", options.multiplier, **common)


class SpineNet(GardenBackbone):
    """arXiv:1912.05027. `variant` is the depth."""

    title, key = "SpineNet", "spinenet"
    input_multiple = 128  # It adds maps that it has pooled as far as level 7, and enlarged again.

    def make(self, library: ModuleType, options: Options, **common: object) -> tf_keras.Model:
        scaling = library.spinenet.SCALING_MAP[str(options.variant)]
        scaling = scaling | {"filter_size_scale": scaling["filter_size_scale"] * options.multiplier}
        return library.SpineNet(min_level=_LEVELS[0], max_level=_LEVELS[-1], **scaling, **common)
