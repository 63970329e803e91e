"""Changes of type over nests of tensors."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def bfloat16_to_float32(nest: Any) -> Any:
    """`nest` with its bfloat16 tensors as float32. One that has none is returned as it is."""
    if not any(map(_is_bfloat16, tf.nest.flatten(nest))):
        return nest
    return tf.nest.map_structure(lambda x: tf.cast(x, tf.float32) if _is_bfloat16(x) else x, nest)


def _is_bfloat16(value: Any) -> bool:
    return tf.is_tensor(value) and value.dtype == tf.bfloat16
