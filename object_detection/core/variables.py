"""Internal: finding the variables of users' own layers, whichever Keras they come from."""

from __future__ import annotations

from collections.abc import Iterable

import tensorflow as tf


def unique(variables: Iterable[tf.Variable]) -> list[tf.Variable]:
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


def keras3_variables(root: object, *, trainable: bool) -> list[tf.Variable]:
    return [
        weight.value
        for layer in keras3_layers(root)
        for weight in (layer.trainable_weights if trainable else layer.non_trainable_weights)
    ]
