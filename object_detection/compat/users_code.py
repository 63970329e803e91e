"""Running layers and models that users wrote, and the `conv_hyperparams` that they receive."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import tensorflow as tf
import tf_keras

from object_detection.core import tf_internals
from object_detection.core.detector import Mode
from object_detection.nn.keras_layer import KerasLayer, learning_phase
from object_detection.nn.style import Style

Result = TypeVar("Result")


def as_written(
    function: Callable[..., Result], *args: object, training: bool = False, **keywords: object
) -> Result:
    """Calls `function` with AutoGraph and Keras's learning phase, which only users' code needs."""
    with learning_phase(getattr(function, "__self__", None), training):
        if tf.executing_eagerly():
            return function(*args, **keywords)
        return tf_internals.with_autograph(function)(*args, **keywords)


def bfloat16_to_float32_nested(input_nested: Result) -> Result:
    """Casts the bfloat16 tensors in a nest of dicts, lists and tuples. The rest stays."""
    if not any(map(_is_bfloat16, tf.nest.flatten(input_nested))):
        return input_nested
    return tf.nest.map_structure(
        lambda x: tf.cast(x, tf.float32) if _is_bfloat16(x) else x, input_nested
    )


def _is_bfloat16(value: tf.Tensor) -> bool:
    return tf.is_tensor(value) and value.dtype == tf.bfloat16


class _Preprocessing(Protocol):
    def preprocess(self, resized_inputs: tf.Tensor, /) -> tf.Tensor: ...


class UsersFeatures(KerasLayer):
    """A user's feature extractor as the features of a detector."""

    def __init__(
        self,
        keras_layer: tf_keras.layers.Layer,
        image_shape: Sequence[int],
        *,
        frozen: bool = False,
        source: _Preprocessing | None = None,
    ) -> None:
        """Probes the layer with `image_shape` [H, W, channels]. `source` defaults to the layer."""
        super().__init__(keras_layer, frozen=frozen)
        self.source = keras_layer if source is None else source
        self.map_shapes = [x.shape for x in self.probe([1, *image_shape])]
        self.out_channels: list[int] = [shape[-1] for shape in self.map_shapes]

    def normalize(self, images: tf.Tensor) -> tf.Tensor:
        return as_written(self.source.preprocess, images)

    def affine(self, channels: int) -> None:
        """A user's `preprocess` can be any function."""

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        return self.outputs(images, mode)


class KerasLayerHyperparams:
    """Makes `tf_keras` layers, and arguments for them, that follow the config."""

    def __init__(self, style: Style) -> None:
        self._style = style

    def use_batch_norm(self) -> bool:
        return self._style.norm is not None

    def use_bias(self) -> bool:
        return self._style.has_bias

    def params(self, include_activation: bool = False, **overrides: object) -> dict[str, object]:
        """Keyword arguments for a convolution or a dense layer."""
        penalty = self._style.regularizer
        return {
            "kernel_initializer": self._style.initializer(),
            "kernel_regularizer": penalty
            and tf_keras.regularizers.L1L2(penalty.l1, penalty.l2 / 2),
            "activation": self._style.activation if include_activation else None,
            "use_bias": self._style.has_bias,
            **overrides,
        }

    def batch_norm_params(self, **overrides: object) -> dict[str, object]:
        norm = self._style.norm
        names = ("momentum", "epsilon", "center", "scale") if norm else ()
        return {name: getattr(norm, name) for name in names} | overrides

    def build_batch_norm(
        self, training: bool | None = None, **overrides: object
    ) -> tf_keras.layers.Layer:
        """A layer that always uses its stored statistics if `training` is False."""
        if self._style.norm is None:
            return tf_keras.layers.Lambda(tf.identity)
        kind = _StoredBatchNorm if training is False else tf_keras.layers.BatchNormalization
        return kind(**self.batch_norm_params(**overrides))

    def build_activation_layer(self, name: str = "activation") -> tf_keras.layers.Layer:
        return tf_keras.layers.Lambda(self._style.activation or tf.identity, name=name)


class _StoredBatchNorm(tf_keras.layers.BatchNormalization):
    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        return super().call(inputs, training=False)
