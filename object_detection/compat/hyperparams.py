"""A `Style`, as the `conv_hyperparams` that users' own feature extractors receive."""

from __future__ import annotations

import tensorflow as tf
import tf_keras

from object_detection.nn.style import Style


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
