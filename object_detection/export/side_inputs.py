"""The extra inputs that a user's own model may take beside the image."""

from __future__ import annotations

import tensorflow as tf

from object_detection.core.errors import InputError


def parse(shapes: str, types: str, names: str) -> list[tf.TensorSpec]:
    """Reads flags such as `1,2000,2057/1`, `tf.float32,tf.int32` and `features,size`."""
    try:
        return [
            tf.TensorSpec(
                [int(side) for side in shape.split(",") if side.strip()],
                tf.as_dtype(dtype.strip().removeprefix("tf.")),
                name.strip(),
            )
            for shape, dtype, name in zip(
                shapes.split("/"), types.split(","), names.split(","), strict=True
            )
        ]
    except (TypeError, ValueError):
        raise InputError(
            f"{shapes!r}, {types!r} and {names!r} do not describe the same side inputs.",
            place="side_input_shapes, side_input_types, side_input_names",
            fix="Write them like `1,2000,2057/1`, `tf.float32,tf.int32` and `features,size`.",
        ) from None
