"""The bidirectional feature pyramid of EfficientDet (arXiv:1911.09070)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Block, conv_block, upsample_like
from object_detection.nn.layers import Layer, Module, SeparableConv
from object_detection.nn.style import Style


def _fast_attention(weights: tf.Tensor) -> tf.Tensor:
    weights = tf.nn.relu(weights)
    return weights / (tf.reduce_sum(weights) + 1e-4)


# How the learned weights of a node's inputs become factors. A plain sum has none.
COMBINE_METHODS: dict[str, Callable[[tf.Tensor], tf.Tensor] | None] = {
    "sum": None,
    "weighted_sum": tf.identity,
    "attention": tf.nn.softmax,
    "fast_attention": _fast_attention,
}


class WeightedSum(Layer):
    def __init__(self, name: str, count: int, method: str) -> None:
        super().__init__(name)
        self.to_factors = COMBINE_METHODS[method]
        if self.to_factors is not None:
            self.shares = self.add_weight("bifpn_combine_weights", tf.ones([count, 1]))

    def __call__(self, maps: list[tf.Tensor]) -> tf.Tensor:
        if self.to_factors is not None:
            factors = tf.cast(self.to_factors(tf.reshape(self.shares, [-1])), maps[0].dtype)
            maps = [x * factor for x, factor in zip(maps, tf.unstack(factors), strict=True)]
        return sum(maps[1:], maps[0])


class Source(NamedTuple):
    """A map that a node can read: a backbone's, or an earlier node's."""

    position: int
    level: int
    channels: int
    from_backbone: bool = False


class PyramidNode(Module):
    """Brings its sources to one size and width. If there are several, it merges them."""

    def __init__(
        self,
        name: str,
        level: int,
        sources: Sequence[Source],
        channels: int,
        style: Style,
        method: str,
    ) -> None:
        self.level, self.sources, self.activation = level, list(sources), style.activation
        plain = style.replace(activation=None)
        self.projections: list[Block | None] = [
            conv_block(f"{name}/input_{index}", source.channels, channels, 1, plain)
            if source.from_backbone
            else None
            for index, source in enumerate(sources)
        ]
        self.combine: WeightedSum | None = None
        if len(sources) > 1:
            self.combine = WeightedSum(f"{name}/combine", len(sources), method)
            self.conv = Block(SeparableConv(f"{name}/conv", channels, channels, 3, plain), plain)

    def __call__(self, known: Sequence[tf.Tensor], mode: Mode) -> tf.Tensor:
        maps: list[tf.Tensor] = []
        for source, projection in zip(self.sources, self.projections, strict=True):
            x = known[source.position]
            x = x if projection is None else projection(x, mode)
            if source.level < self.level:
                x = tf.nn.max_pool2d(x, 3, 2, "SAME")
            elif source.level > self.level:
                x = upsample_like(x, maps[0])
            maps.append(x)
        if self.combine is None:
            return maps[0]
        x = self.combine(maps)
        return self.conv(x if self.activation is None else self.activation(x), mode)


class BidirectionalPyramid(Module):
    """Extends the backbone's maps to all `levels`, then passes down and up `iterations` times."""

    def __init__(
        self,
        name: str,
        in_channels: Sequence[int],
        levels: range,
        channels: int,
        iterations: int,
        style: Style,
        method: str = "fast_attention",
    ) -> None:
        self.nodes: list[PyramidNode] = []
        latest = {
            levels[i]: Source(i, levels[i], depth, True) for i, depth in enumerate(in_channels)
        }

        def add(level: int, *sources: Source) -> None:
            latest[level] = Source(len(in_channels) + len(self.nodes), level, channels)
            prefix = f"{name}/node_{len(self.nodes):02}"
            self.nodes.append(PyramidNode(prefix, level, sources, channels, style, method))

        for level in levels[len(in_channels) :]:
            add(level, latest[level - 1])
        for _ in range(iterations):
            before = dict(latest)
            for level in reversed(levels[:-1]):
                add(level, latest[level], latest[level + 1])
            for level in levels[1:]:
                skip = [] if level == levels[-1] else [before[level]]
                add(level, *skip, latest[level], latest[level - 1])
        self.outputs = [latest[level].position for level in levels]
        self.out_channels = [latest[level].channels for level in levels]

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        known = list(maps)
        for node in self.nodes:
            known.append(node(known, mode))
        return [known[position] for position in self.outputs]
