"""Internal: the Keras base class of everything that users subclass."""

from __future__ import annotations

import tensorflow as tf
import tf_keras

from object_detection.core.variables import keras3_layers, keras3_variables, unique


class HostLayer(tf_keras.layers.Layer):
    """A `tf_keras` layer that also collects the variables and penalties of Keras 3 layers."""

    @property
    def trainable_weights(self) -> list[tf.Variable]:
        return unique(super().trainable_weights + keras3_variables(self, trainable=True))

    @property
    def non_trainable_weights(self) -> list[tf.Variable]:
        return unique(super().non_trainable_weights + keras3_variables(self, trainable=False))

    @property
    def losses(self) -> list[tf.Tensor]:
        return super().losses + [loss for layer in keras3_layers(self) for loss in layer.losses]
