"""Scales, measures and clips a list of gradients, with few ops for each."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Literal

import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.protos import train_pb2

_NORM_ORDERS = {
    train_pb2.GradientClipping.L1: 1.0,
    train_pb2.GradientClipping.L2: 2.0,
    train_pb2.GradientClipping.L_INFINITY: math.inf,
}


@dataclasses.dataclass(frozen=True)
class Clipping:
    kind: Literal["by_value", "by_norm", "by_global_norm"]
    limit: float
    order: float = 2.0

    def __str__(self) -> str:
        norm = "" if self.kind == "by_value" else f" (L{self.order:g})"
        return f"{self.kind.replace('_', ' ')}{norm} at {self.limit:g}"


def clipping_of(config: train_pb2.TrainConfig) -> Clipping | None:
    if not config.HasField("gradient_clipping"):
        limit = config.gradient_clipping_by_norm
        return Clipping("by_global_norm", limit) if limit > 0 else None
    clipping = config.gradient_clipping
    kind = clipping.WhichOneof("limit")
    if kind is None or not 0 < getattr(clipping, kind) < math.inf:
        raise InputError(
            "It has no limit above 0.",
            place="train_config.gradient_clipping",
            fix="Set one of by_value, by_norm and by_global_norm, or remove the block.",
        )
    return Clipping(kind, getattr(clipping, kind), _NORM_ORDERS[clipping.norm_type])


def norms(gradients: Sequence[tf.Tensor], order: float = 2.0) -> tf.Tensor:
    """float32 [len(gradients)]: the norm of each."""
    gradients = [tf.cast(gradient, tf.float32) for gradient in gradients]
    if order == 2:
        return tf.sqrt(2 * tf.stack([tf.nn.l2_loss(gradient) for gradient in gradients]))
    reduce = tf.reduce_sum if order == 1 else tf.reduce_max
    return tf.stack([reduce(tf.abs(gradient)) for gradient in gradients])


def clip_factor(norm: tf.Tensor, limit: float) -> tf.Tensor:
    """The factor that brings `norm` down to `limit`, and at most 1."""
    return limit / tf.maximum(norm, limit)


def scale_and_clip(
    gradients: Sequence[tf.Tensor], factors: tf.Tensor | None, clipping: Clipping | None
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Multiplies each gradient by its factor, then clips it.

    Also returns the L2 norm of each before clipping, which is not finite if an element is not.
    """
    scales = tf.ones([len(gradients)]) if factors is None else factors
    l2_norms = norms(gradients) * scales
    if clipping and clipping.kind != "by_value":
        clipped_norms = (
            l2_norms if clipping.order == 2 else norms(gradients, clipping.order) * scales
        )
        if clipping.kind == "by_global_norm":
            clipped_norms = tf.norm(clipped_norms, clipping.order)
        factors = scales * clip_factor(clipped_norms, clipping.limit)
    if factors is not None:
        pairs = zip(gradients, tf.unstack(factors), strict=True)
        gradients = [gradient * tf.cast(factor, gradient.dtype) for gradient, factor in pairs]
    if clipping and clipping.kind == "by_value":
        gradients = [tf.clip_by_value(g, -clipping.limit, clipping.limit) for g in gradients]
    return list(gradients), l2_norms
