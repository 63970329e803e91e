"""Keras layers that others wrote, as parts of our networks."""

from __future__ import annotations

import contextlib
import functools
import inspect
import warnings
from collections.abc import Iterator, Sequence

import tensorflow as tf
import tf_keras

from object_detection.core.detector import Mode
from object_detection.core.layer import is_keras3_layer, keras3_layers
from object_detection.nn.layers import Layer


@contextlib.contextmanager
def learning_phase(host: object, training: bool) -> Iterator[None]:
    """Sets the mode of the layers in `host` that are called without a `training` argument."""
    with contextlib.ExitStack() as stack:
        # Keras 3 has no learning phase, and takes no mode from a `tf_keras` layer around it.
        for layer in keras3_layers(host) if isinstance(host, tf.Module) else ():
            if "training" in inspect.signature(layer.call).parameters:
                layer.call = functools.partial(layer.call, training=training)
                stack.callback(delattr, layer, "call")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Deprecated, but what such models were written for.
            stack.enter_context(tf_keras.backend.learning_phase_scope(int(training)))
        yield


class KerasLayer(Layer):
    """A Keras layer or model, of a user's or of Model Garden's.

    Keras creates variables at the first call, so call `probe` while the detector is built.
    """

    def __init__(self, keras_layer: tf_keras.layers.Layer, *, frozen: bool = False) -> None:
        """A `frozen` layer is always called as for inference."""
        super().__init__(keras_layer.name)
        self.keras_layer, self.frozen = keras_layer, frozen

    def probe(self, shape: Sequence[int]) -> list[tf.Tensor]:
        """Calls the layer on zeros of `shape`, and returns its outputs."""
        outputs = self.outputs(tf.zeros(shape), Mode())
        self.weights = {str(i): v for i, v in enumerate(self._unwrapped(self.keras_layer.weights))}
        return outputs

    def outputs(self, x: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """Computes in float32, whatever `mode.dtype` is."""
        training = mode.training and not self.frozen
        with learning_phase(self.keras_layer, training):
            result = self.keras_layer(tf.cast(x, tf.float32), training=training)
        return [tf.cast(y, mode.dtype) for y in tf.nest.flatten(result)]

    @property
    def trainable(self) -> bool:
        return self.keras_layer.trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self.keras_layer.trainable = value

    def trainable_weights(self) -> list[tf.Variable]:
        return self._unwrapped(self.keras_layer.trainable_weights)

    def extra_losses(self) -> list[tf.Tensor]:
        return list(self.keras_layer.losses)

    def trackable(self) -> tf_keras.layers.Layer:
        return self.keras_layer

    def _unwrapped(self, weights: Sequence[tf.Variable]) -> list[tf.Variable]:
        return [w.value for w in weights] if is_keras3_layer(self.keras_layer) else list(weights)
