"""Changes of type over nests of tensors."""

from __future__ import annotations

from typing import TypeVar

import tensorflow as tf

_Nest = TypeVar("_Nest")


def bfloat16_to_float32(nest: _Nest) -> _Nest:
    """Casts the bfloat16 tensors of `nest`. One that has none is returned as it is."""
    if not any(map(_is_bfloat16, tf.nest.flatten(nest))):
        return nest
    return tf.nest.map_structure(lambda x: tf.cast(x, tf.float32) if _is_bfloat16(x) else x, nest)


def _is_bfloat16(value: tf.Tensor) -> bool:
    return tf.is_tensor(value) and value.dtype == tf.bfloat16
