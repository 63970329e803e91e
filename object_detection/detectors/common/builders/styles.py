"""`Hyperparams` messages to styles."""

from __future__ import annotations

import functools

import tensorflow as tf
import tf_keras

from object_detection.core.errors import InputError
from object_detection.nn import style as styles
from object_detection.protos.hyperparams_pb2 import Hyperparams, Initializer, Regularizer

_ACTIVATIONS = {
    Hyperparams.NONE: None,
    Hyperparams.RELU: tf.nn.relu,
    Hyperparams.RELU_6: tf.nn.relu6,
    Hyperparams.SWISH: styles.swish,
}


def build(config: Hyperparams, frozen_norm: bool = False) -> styles.Style:
    kind, norm = config.WhichOneof("normalizer_oneof"), None
    if kind in ("batch_norm", "sync_batch_norm"):
        given = getattr(config, kind)
        norm = styles.Norm(
            momentum=given.decay,
            epsilon=given.epsilon,
            center=given.center,
            scale=given.scale,
            frozen=frozen_norm,
            synchronized=kind == "sync_batch_norm",
        )
    return styles.Style(
        initializer=_initializer(config.initializer),
        regularizer=_penalty(config.regularizer),
        norm=norm,
        activation=_ACTIVATIONS[config.activation],
        bias=True if config.force_use_bias else None,
    )


def _penalty(config: Regularizer) -> styles.Regularizer | None:
    if config.HasField("l1_regularizer"):
        return styles.Regularizer(l1=config.l1_regularizer.weight)
    if config.HasField("l2_regularizer"):
        return styles.Regularizer(l2=config.l2_regularizer.weight)
    return None


def _initializer(config: Initializer) -> styles.Initializer:
    kind = config.WhichOneof("initializer_oneof")
    if kind is None:
        return styles.GLOROT_UNIFORM
    given = getattr(config, kind)
    if kind == "truncated_normal_initializer":
        return styles.truncated_normal(given.stddev, given.mean)
    if kind == "random_normal_initializer":
        return functools.partial(tf_keras.initializers.RandomNormal, given.mean, given.stddev)
    if kind == "variance_scaling_initializer":
        distribution = "uniform" if given.uniform else "truncated_normal"
        return styles.variance_scaling(
            given.factor, given.Mode.Name(given.mode).lower(), distribution
        )
    try:
        tf_keras.initializers.get(given)
    except ValueError:
        raise InputError(
            f"Keras has no initializer named {given!r}.",
            place="initializer.keras_initializer_by_name",
            fix="Use a name such as 'he_normal' or 'glorot_uniform'.",
        ) from None
    return functools.partial(tf_keras.initializers.get, given)
