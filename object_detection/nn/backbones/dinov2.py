"""DINOv2 (arXiv:2304.07193), a vision transformer, with RF-DETR's windows (arXiv:2511.09554)."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.attention import MLP, Attention, LayerNorm, sizes
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.blocks import Dropout
from object_detection.nn.layers import Conv, Layer, Module
from object_detection.nn.style import Style, truncated_normal
from object_detection.ops.resize import pad_to_multiple, spatial_size

STYLE = Style(truncated_normal(0.02))


@dataclasses.dataclass(frozen=True)
class Settings:
    """The defaults are those of the published networks."""

    channels: int
    heads: int
    blocks: int = 12
    mlp_ratio: float = 4
    patch: int = 14
    # With this, images are padded and scaled so that a patch covers `stride` of their pixels.
    # Without it, the stride is `patch`, and what does not fill a patch is left out.
    stride: int | None = None
    positions: int = 37  # The side of the grid of learned positions.
    antialias: bool = False  # How that grid is resampled.
    windows: int = 1  # Along each side. They must divide the grid of patches.
    global_blocks: tuple[int, ...] = ()  # Those that look across the windows, counted from 0.
    attention_bias: bool = True
    epsilon: float = 1e-6
    norm_outputs: bool = True
    layer_scale: float = 1.0  # At the start.
    dropout: float = 0.0  # Of the first tokens.
    attention_dropout: float = 0.0
    drop_path: float = 0.0


# By their width. A pyramid needs strides that are powers of two.
_SIZES = {384: ("small", Settings(384, 6, stride=16)), 768: ("base", Settings(768, 12, stride=16))}
# The share of the blocks that lies before each level.
_LEVEL_DEPTHS = {2: 0.5, 3: 0.75, 4: 1.0, 5: 1.0}
_PUBLISHED_PARTS = {
    "attention.query": "attention.attention.query",
    "attention.key": "attention.attention.key",
    "attention.value": "attention.attention.value",
    "attention.output": "attention.output.dense",
}


def bicubic_weights(before: int, after: int | tf.Tensor, antialias: bool) -> tf.Tensor:
    """The matrix [after, before] that resamples one axis as PyTorch's "bicubic" does.

    With `antialias` the curve is softer, widens when it shrinks, and ends at the borders.
    Without, the first and last values repeat beyond them.
    """
    slope, margin = (-0.5, 0) if antialias else (-0.75, 2)
    step = before / tf.cast(after, tf.float32)
    centres = (tf.cast(tf.range(after), tf.float32) + 0.5) * step - 0.5
    taps = tf.range(-margin, before + margin)
    t = tf.abs(centres[:, None] - tf.cast(taps, tf.float32))
    t = tf.minimum(t / tf.maximum(step, 1.0) if antialias else t, 2.0)
    near, far = ((slope + 2) * t - (slope + 3)) * t * t + 1, slope * (((t - 5) * t + 8) * t - 4)
    sources = tf.one_hot(tf.clip_by_value(taps, 0, before - 1), before)
    weights = tf.matmul(tf.where(t < 1, near, far), sources)
    return weights / tf.reduce_sum(weights, 1, keepdims=True)


class Positions(Layer):
    """The class token, and what is added to it and to each patch."""

    def __init__(self, name: str, settings: Settings, style: Style) -> None:
        super().__init__(name)
        self.side, self.antialias = settings.positions, settings.antialias
        plain, channels = style.replace(regularizer=None), settings.channels
        self.token = self.add_kernel("cls_token", (1, 1, channels), plain)
        self.table = self.add_kernel("position_embeddings", (1, 1 + self.side**2, channels), plain)

    def class_token(self) -> tf.Tensor:
        """[1, 1, c], with its position."""
        return self.token + self.table[:, :1]

    def grid(self, height: int | tf.Tensor, width: int | tf.Tensor) -> tf.Tensor:
        """[1, height, width, c]."""
        grid, channels = self.table[0, 1:], self.table.shape[-1]
        for size, other in (height, self.side), (width, height):
            weights = bicubic_weights(self.side, size, self.antialias)
            grid = tf.matmul(weights, tf.reshape(grid, [self.side, -1]))
            grid = tf.transpose(tf.reshape(grid, [size, other, channels]), [1, 0, 2])
        return grid[None]


class Embedding(Module):
    """Images to tokens [B * windows², 1 + patches of a window, c]. The class token is first."""

    def __init__(self, name: str, in_channels: int, settings: Settings, style: Style) -> None:
        patch, conv_name = settings.patch, f"{name}/patch_embeddings/projection"
        self.patches = Conv(
            conv_name, in_channels, settings.channels, patch, style, stride=patch, padding="VALID"
        )
        self.positions, self.windows = Positions(name, settings, style), settings.windows
        self.dropout = Dropout(name, settings.dropout)

    def __call__(self, images: tf.Tensor, mode: Mode) -> tf.Tensor:
        x = self.patches(images, mode)
        x = _to_windows(x + tf.cast(self.positions.grid(*spatial_size(x)), x.dtype), self.windows)
        first = tf.tile(tf.cast(self.positions.class_token(), x.dtype), [sizes(x)[0], 1, 1])
        return self.dropout(tf.concat([first, x], axis=1), mode)


def _to_windows(x: tf.Tensor, windows: int) -> tf.Tensor:
    """[B, h, w, c] to [B * windows², h * w / windows², c]."""
    _, height, width, channels = sizes(x)
    rows, columns = height // windows, width // windows
    if windows > 1:
        x = tf.transpose(tf.reshape(x, [-1, rows, windows, columns * channels]), [0, 2, 1, 3])
    return tf.reshape(x, [-1, rows * columns, channels])


def _from_windows(
    x: tf.Tensor, windows: int, height: int | tf.Tensor, width: int | tf.Tensor
) -> tf.Tensor:
    """Undoes `_to_windows`."""
    rows, columns, channels = height // windows, width // windows, x.shape[-1]
    if windows > 1:
        x = tf.transpose(tf.reshape(x, [-1, windows, rows, columns * channels]), [0, 2, 1, 3])
    return tf.reshape(x, [-1, height, width, channels])


class LayerScale(Layer):
    """A learned factor for each channel."""

    def __init__(self, name: str, channels: int, start: float) -> None:
        super().__init__(name)
        self.factors = self.add_weight("lambda1", tf.fill([channels], float(start)))

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return x * tf.cast(self.factors, x.dtype)


class TransformerBlock(Module):
    """Attention, then an MLP, each on a branch. `joined` windows attend as one sequence."""

    def __init__(self, name: str, settings: Settings, style: Style, joined: int) -> None:
        channels, self.joined = settings.channels, joined
        self.attention_norm = LayerNorm(f"{name}/norm1", channels, settings.epsilon)
        self.attention = Attention(
            f"{name}/attention",
            channels,
            settings.heads,
            style,
            dropout=settings.attention_dropout,
            bias=settings.attention_bias,
        )
        self.attention_scale = LayerScale(f"{name}/layer_scale1", channels, settings.layer_scale)
        self.attention_drop = Dropout(f"{name}/drop1", settings.drop_path, per_sample=True)
        self.mlp_norm = LayerNorm(f"{name}/norm2", channels, settings.epsilon)
        self.mlp = MLP(f"{name}/mlp", channels, int(channels * settings.mlp_ratio), style)
        self.mlp_scale = LayerScale(f"{name}/layer_scale2", channels, settings.layer_scale)
        self.mlp_drop = Dropout(f"{name}/drop2", settings.drop_path, per_sample=True)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        read = self._attended(self.attention_norm(x, mode), mode)
        x += self.attention_drop(self.attention_scale(read), mode)
        return x + self.mlp_drop(self.mlp_scale(self.mlp(self.mlp_norm(x, mode), mode)), mode)

    def _attended(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        if self.joined == 1:
            return self.attention(x, x, x, mode)
        _, count, channels = sizes(x)
        x = tf.reshape(x, [-1, self.joined * count, channels])
        return tf.reshape(self.attention(x, x, x, mode), [-1, count, channels])


class DINOv2(Backbone):
    """`variant` is the width, unless `settings` are given.

    Its stages are `block_0`, the embedding, and `block_1` onwards. All have one stride.
    """

    spare_keys = r"embeddings\.mask_token"

    def __init__(self, options: Options, settings: Settings | None = None) -> None:
        self.settings = settings = settings or _SIZES[options.variant][1]
        self._scope = name = f"{options.scope}/dinov2"
        style, channels = options.style(STYLE).linear(), settings.channels
        stride = settings.stride or settings.patch
        self.norm = LayerNorm(f"{name}/layernorm", channels, settings.epsilon)
        embedding = Embedding(f"{name}/embeddings", options.in_channels, settings, style)
        stages = [Stage("block_0", embedding, channels, stride)]
        for index in range(settings.blocks):
            joined = settings.windows**2 if index in settings.global_blocks else 1
            block = TransformerBlock(f"{name}/encoder/layer/{index}", settings, style, joined)
            stages.append(Stage(f"block_{index + 1}", block, channels, stride))
        depths = {level: round(share * settings.blocks) for level, share in _LEVEL_DEPTHS.items()}
        self.set_stages(stages, {level: f"block_{depth}" for level, depth in depths.items()})

    def stage_maps(self, x: tf.Tensor, mode: Mode) -> Iterator[tuple[str, tf.Tensor]]:
        patch, stride = self.settings.patch, self.settings.stride
        if stride is not None:
            x = pad_to_multiple(x, stride)
        height, width = (side // (stride or patch) for side in spatial_size(x))
        if stride not in (None, patch):
            x = tf.cast(tf.image.resize(x, [height * patch, width * patch]), x.dtype)
        for name, tokens in super().stage_maps(x, mode):
            if name in self.outputs:
                patches = tokens[:, 1:]
                patches = self.norm(patches, mode) if self.settings.norm_outputs else patches
                yield name, _from_windows(patches, self.settings.windows, height, width)

    def checkpoint_order(self) -> list[Layer]:
        """The last norm comes first, so that its key is the same if blocks are cut off."""
        return [self.norm, *super().checkpoint_order()]

    def published_name(self, layer: Layer) -> str | None:
        name = layer.name.removeprefix(f"{self._scope}/").replace("/", ".")
        for ours, published in _PUBLISHED_PARTS.items():
            name = name.replace(ours, published)
        return name

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        widths = (shape[3] for shape in kernels.values() if shape[:2] == (Settings.patch,) * 2)
        return next((f"DINOv2 {_SIZES[width][0]}" for width in widths if width in _SIZES), None)
