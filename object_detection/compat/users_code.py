"""Running layers and models that users wrote."""

from __future__ import annotations

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tensorflow as tf
import tf_keras

from object_detection.core import tf_internals
from object_detection.core.detector import Mode
from object_detection.core.variables import is_keras3_layer, keras3_layers
from object_detection.nn.layers import Layer


@contextlib.contextmanager
def _learning_phase(host: Any, training: bool) -> Iterator[None]:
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


def as_written(
    function: Callable[..., Any], *args: Any, training: bool = False, **keywords: Any
) -> Any:
    """Calls `function` with AutoGraph and Keras's learning phase, which our own code needs not."""
    with _learning_phase(getattr(function, "__self__", None), training):
        if tf.executing_eagerly():
            return function(*args, **keywords)
        return tf_internals.with_autograph(function)(*args, **keywords)


class UsersLayer(Layer):
    """A user's Keras layer or model, as a part of one of our networks.

    Keras creates variables at the first call, so call `probe` while the detector is built.
    """

    def __init__(self, keras_layer: Any, *, frozen: bool = False) -> None:
        """A `frozen` layer is always called as for inference."""
        super().__init__(keras_layer.name)
        self.keras_layer, self.frozen = keras_layer, frozen

    def probe(self, shape: Sequence[int]) -> Any:
        """Calls the layer on zeros of `shape` and returns the result."""
        result = self(tf.zeros(shape), Mode())
        self.weights = {str(i): v for i, v in enumerate(self._unwrapped(self.keras_layer.weights))}
        return result

    def __call__(self, x: tf.Tensor, mode: Mode) -> Any:
        """Computes in float32, whatever `mode.dtype` is."""
        training = mode.training and not self.frozen
        with _learning_phase(self.keras_layer, training):
            result = self.keras_layer(tf.cast(x, tf.float32), training=training)
        return tf.nest.map_structure(lambda y: tf.cast(y, mode.dtype), result)

    def affine(self, channels: int) -> None:
        """Where the layer is a feature extractor: its normalisation is not known."""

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

    def trackable(self) -> Any:
        return self.keras_layer

    def _unwrapped(self, weights: Sequence[Any]) -> list[tf.Variable]:
        return [w.value for w in weights] if is_keras3_layer(self.keras_layer) else list(weights)
