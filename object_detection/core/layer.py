"""Internal: the Keras base class of everything that users subclass."""

from __future__ import annotations

from collections.abc import Iterable

import tensorflow as tf
import tf_keras


class HostLayer(tf_keras.layers.Layer):
    """A `tf_keras` layer that also collects the variables and penalties of Keras 3 layers."""

    @property
    def trainable_weights(self) -> list[tf.Variable]:
        return _unique(super().trainable_weights + _keras3_variables(self, trainable=True))

    @property
    def non_trainable_weights(self) -> list[tf.Variable]:
        return _unique(super().non_trainable_weights + _keras3_variables(self, trainable=False))

    @property
    def losses(self) -> list[tf.Tensor]:
        return super().losses + [loss for layer in keras3_layers(self) for loss in layer.losses]


def _unique(variables: Iterable[tf.Variable]) -> list[tf.Variable]:
    return list({id(variable): variable for variable in variables}.values())


def keras3_layers(root: object) -> list[tf.keras.layers.Layer]:
    """The outermost Keras 3 layers that `root` holds. `tf_keras` overlooks their variables."""
    found, seen, waiting = [], {id(root)}, [root]
    while waiting:
        holder = waiting.pop(0)
        if is_keras3_layer(holder):
            found.append(holder)
            continue
        for child in tf.train.TrackableView.children(holder).values():
            if id(child) not in seen and not isinstance(child, tf.Variable):
                seen.add(id(child))
                waiting.append(child)
    return found


def is_keras3_layer(value: object) -> bool:
    return any(
        kind.__name__ == "Layer" and kind.__module__.startswith("keras.")
        for kind in type(value).__mro__
    )


def _keras3_variables(root: object, *, trainable: bool) -> list[tf.Variable]:
    return [
        weight.value
        for layer in keras3_layers(root)
        for weight in (layer.trainable_weights if trainable else layer.non_trainable_weights)
    ]
