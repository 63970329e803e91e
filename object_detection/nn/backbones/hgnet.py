"""HGNetV2, PaddlePaddle's backbone for real-time detection transformers."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.blocks import Block, Sequential, Step, conv_block, depthwise_block
from object_detection.nn.layers import Layer, Module
from object_detection.nn.style import Norm, Style, variance_scaling

STYLE = Style(variance_scaling(2.0), None, Norm(momentum=0.9, epsilon=1e-5), tf.nn.relu)


@dataclasses.dataclass(frozen=True)
class Sizes:
    stem: Sequence[int]  # The channels inside the stem, and after it.
    # For each stage:
    inner_channels: Sequence[int]
    channels: Sequence[int]
    blocks: Sequence[int]
    layers: Sequence[int]  # Of a block.
    affine: bool  # A learned scale and shift follow each activation.


SIZES = (
    Sizes((16, 16), (16, 32, 64, 128), (64, 256, 512, 1024), (1, 1, 2, 1), (3,) * 4, True),
    Sizes((24, 32), (32, 48, 96, 192), (64, 256, 512, 1024), (1, 1, 2, 1), (3,) * 4, True),
    Sizes((24, 32), (32, 64, 128, 256), (96, 384, 768, 1536), (1, 1, 3, 1), (4,) * 4, True),
    Sizes((24, 32), (32, 64, 128, 256), (128, 512, 1024, 2048), (1, 1, 3, 1), (5,) * 4, True),
    Sizes((32, 48), (48, 96, 192, 384), (128, 512, 1024, 2048), (1, 1, 3, 1), (6,) * 4, False),
    Sizes((32, 64), (64, 128, 256, 512), (128, 512, 1024, 2048), (1, 2, 5, 2), (6,) * 4, False),
)
_FIRST_LIGHT_STAGE = 3  # From here on, a layer is a 1x1 convolution and a depthwise 5x5 one.


class ScalarAffine(Layer):
    """One scale and one shift for all channels."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.scale = self.add_weight("scale", tf.ones([1]))
        self.shift = self.add_weight("bias", tf.zeros([1]))

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        scale, shift = (tf.cast(tf.reshape(v, []), x.dtype) for v in (self.scale, self.shift))
        return x * scale + shift


@dataclasses.dataclass(frozen=True)
class _Maker:
    """Makes convolutions in one style."""

    style: Style
    affine: bool

    def conv(
        self, name: str, before: int, after: int, size: int, stride: int = 1
    ) -> Sequential[Step]:
        """An even size pads only below and to the right."""
        block = conv_block(name, before, after, size, self.style, stride=stride, padding="EXPLICIT")
        return self._activated(block)

    def light(self, name: str, before: int, after: int) -> Sequential[Step]:
        mix = conv_block(f"{name}/conv1", before, after, 1, self.style.replace(activation=None))
        spread = self._activated(depthwise_block(f"{name}/conv2", after, 5, self.style))
        return Sequential([mix, spread])

    def _activated(self, block: Block) -> Sequential[Step]:
        affine = [ScalarAffine(f"{block.conv.name}/affine")] if self.affine else []
        return Sequential([block, *affine])


class Stem(Module):
    """To a stride of 4, by two branches: pooling, and two 2x2 convolutions."""

    def __init__(self, name: str, before: int, inner: int, after: int, make: _Maker) -> None:
        self.first = make.conv(f"{name}/stem1", before, inner, 3, stride=2)
        self.narrow = make.conv(f"{name}/stem2a", inner, inner // 2, 2)
        self.widen = make.conv(f"{name}/stem2b", inner // 2, inner, 2)
        self.reduce = make.conv(f"{name}/stem3", 2 * inner, inner, 3, stride=2)
        self.last = make.conv(f"{name}/stem4", inner, after, 1)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        x = self.first(x, mode)
        pooled = tf.nn.max_pool2d(tf.pad(x, [[0, 0], [0, 1], [0, 1], [0, 0]]), 2, 1, "VALID")
        x = tf.concat([pooled, self.widen(self.narrow(x, mode), mode)], axis=3)
        return self.last(self.reduce(x, mode), mode)


class Aggregation(Module):
    """A chain of layers, all of whose maps are mixed at its end."""

    def __init__(self, chain: Sequence[Step], mix: Sequential[Step], residual: bool) -> None:
        self.chain, self.mix, self.residual = list(chain), mix, residual

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        maps = [x]
        for layer in self.chain:
            maps.append(layer(maps[-1], mode))
        mixed = self.mix(tf.concat(maps, axis=3), mode)
        return x + mixed if self.residual else mixed


class HGNetV2(Backbone):
    """`variant` is the n of Bn, unless `sizes` are given. Its stages are `stem` and `stage1` on."""

    def __init__(self, options: Options, sizes: Sizes | None = None) -> None:
        sizes = sizes or SIZES[options.variant]
        self._scope = scope = f"{options.scope}/hgnet_v2"
        make, (inner, channels) = _Maker(options.style(STYLE), sizes.affine), sizes.stem
        stem = Stem(f"{scope}/stem", options.in_channels, inner, channels, make)
        stages = [Stage("stem", stem, channels, 4)]
        plans = zip(sizes.inner_channels, sizes.channels, sizes.blocks, sizes.layers, strict=True)
        for number, (inner, after, blocks, layers) in enumerate(plans, 1):
            name, steps = f"{scope}/stage{number}", list[Step]()
            if number > 1:
                plain, shrink = make.style.replace(activation=None), f"{name}/downsample"
                steps += [depthwise_block(shrink, channels, 3, plain, stride=2, padding="EXPLICIT")]
            for index in range(blocks):
                block, widths = f"{name}/blocks/{index}", [channels] + [inner] * layers
                chain = [
                    make.light(f"{block}/layers/{n}", widths[n], inner)
                    if number >= _FIRST_LIGHT_STAGE
                    else make.conv(f"{block}/layers/{n}", widths[n], inner, 3)
                    for n in range(layers)
                ]
                squeeze = make.conv(f"{block}/aggregation/0", sum(widths), after // 2, 1)
                excite = make.conv(f"{block}/aggregation/1", after // 2, after, 1)
                steps.append(Aggregation(chain, Sequential([squeeze, excite]), index > 0))
                channels = after
            stages.append(Stage(f"stage{number}", Sequential(steps), channels, 2 << number))
        self.set_stages(stages)

    def published_name(self, layer: Layer) -> str | None:
        """As in `transformers`."""
        stage, *path = layer.name.removeprefix(f"{self._scope}/").split("/")
        start = "embedder" if stage == "stem" else f"encoder.stages.{int(stage[-1]) - 1}"
        endings = {"BatchNorm": "normalization", "affine": "lab"}
        ending = endings[path.pop()] if path[-1] in endings else "convolution"
        return ".".join([start, *path, ending])

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        return "HGNetV2" if kernels.count(2, 2) == 2 else None
