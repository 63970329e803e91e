"""The base class of backbones. config/backbones.py has a row for each."""

from __future__ import annotations

import dataclasses
import importlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Sequential, Step, upsample
from object_detection.nn.layers import Layer, Module
from object_detection.nn.style import Style
from object_detection.ops.resize import spatial_size


@dataclasses.dataclass(frozen=True)
class Options:
    """What every backbone is built from. Each takes those that it has a use for."""

    variant: int = 0  # From its row.
    scope: str = "FeatureExtractor"  # The start of every variable's name.
    in_channels: int = 3
    multiplier: float = 1.0  # Scales channel counts,
    min_depth: int = 1  # but not below this.
    padding: str = "SAME"
    atrous: bool = False  # Dilates level 4, which then keeps the stride of level 3.
    # These four reach a backbone through `style`.
    override: Style | None = None
    regularized: bool = True
    frozen_norm: bool = False
    norm_momentum: float | None = None

    def style(self, default: Style) -> Style:
        """The backbone's `default` style as the config changes or replaces it."""
        style = self.override or (
            default if self.regularized else default.replace(regularizer=None)
        )
        if style.norm is None:
            return style
        momentum = style.norm.momentum if self.norm_momentum is None else self.norm_momentum
        norm = dataclasses.replace(style.norm, momentum=momentum, frozen=self.frozen_norm)
        return style.replace(norm=norm)


class Stage(NamedTuple):
    """A step of a backbone, and the map that it gives."""

    name: str
    module: Step
    channels: int
    stride: int  # From the image to that map.


class Kernels(dict[str, tuple[int, ...]]):
    """The shapes of the convolution kernels of a backbone in a checkpoint, by their paths."""

    def count(self, height: int, width: int) -> int:
        return sum(shape[:2] == (height, width) for shape in self.values())

    def depthwise_channels(self) -> list[int]:
        return [shape[2] for path, shape in self.items() if path.endswith("depthwise_kernel")]


class Backbone(Module):
    """A run of named stages, some of whose maps are its outputs."""

    # A pattern for the tensors of its published files that detectors have no use for. With one,
    # a file must fill every variable, and any other tensor that is left unread is an error.
    spare_keys: ClassVar[str | None] = None

    def __init__(self, options: Options) -> None:
        """A subclass makes its stages here, and passes them to `set_stages`."""
        raise NotImplementedError

    def set_stages(self, stages: Sequence[Stage], levels: Mapping[int, str] | None = None) -> None:
        """`levels` names the stage of each level. By default, it is the last of that stride."""
        self.stages = list(stages)
        self.levels = levels or {stage.stride.bit_length() - 1: stage.name for stage in stages}
        self.output_levels(self.levels)
        self._published_at_first = set(map(self.published_name, self.layers()))

    def output_stages(self, names: Iterable[str]) -> None:
        """Makes the maps of these stages the outputs."""
        self.outputs, by_name = list(names), {stage.name: stage for stage in self.stages}
        self.out_channels = [by_name[name].channels for name in self.outputs]
        self.out_strides = self._stage_strides = [by_name[name].stride for name in self.outputs]

    def output_levels(self, levels: Iterable[int]) -> None:
        """Makes these levels the outputs. For one that it lacks, it resamples the nearest."""
        nearest = {level: min(self.levels, key=lambda own: abs(own - level)) for level in levels}
        self.output_stages(self.levels[own] for own in nearest.values())
        self.out_strides = [2**level for level in nearest]

    def used_stages(self) -> list[Stage]:
        """The stages up to the last output."""
        last = max(index for index, stage in enumerate(self.stages) if stage.name in self.outputs)
        return self.stages[: last + 1]

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """[B, H, W, channels] to one [B, H / stride, W / stride, c] for each output."""
        maps = dict(self.stage_maps(images, mode))
        outputs = zip(self.outputs, self._stage_strides, self.out_strides, strict=True)
        return [_resample(maps[name], own, wanted, images) for name, own, wanted in outputs]

    def stage_maps(self, x: tf.Tensor, mode: Mode) -> Iterator[tuple[str, tf.Tensor]]:
        """The name and the map of each used stage. Override it if they are not in one line."""
        for stage in self.used_stages():
            x = stage.module(x, mode)
            yield stage.name, x

    def checkpoint_order(self) -> list[Layer]:
        return Sequential(stage.module for stage in self.stages).checkpoint_order()

    def checkpoint_names(self) -> Mapping[str, object] | None:
        """A layout of its own, if checkpoints name its layers instead of numbering them."""
        return None

    def published_name(self, layer: Layer) -> str | None:
        """What published .safetensors files call one of its layers, such as "layer1.0.bn1"."""
        return None

    def is_spare(self, key: str) -> bool:
        """Whether a published tensor is among `spare_keys`, or of a stage that was cut off."""
        cut_off = self._published_at_first - set(map(self.published_name, self.layers()))
        return key.rpartition(".")[0] in cut_off or bool(re.fullmatch(self.spare_keys or "", key))

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        """Its title, for messages about a checkpoint, if these kernels look like its own."""
        return None


def backbone_class(name: str) -> type[Backbone]:
    """The class that a row names as "module.Class". Its module is imported only now."""
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), attribute)


def _resample(x: tf.Tensor, stride: int, new_stride: int, images: tf.Tensor) -> tf.Tensor:
    if new_stride == stride:
        return x
    if new_stride > stride:
        return tf.nn.max_pool2d(x, new_stride // stride, new_stride // stride, "SAME")
    height, width = ((side + new_stride - 1) // new_stride for side in spatial_size(images))
    return upsample(x, stride // new_stride)[:, :height, :width]
