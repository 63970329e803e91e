"""`ImageResizer` messages to resizers."""

from __future__ import annotations

from google.protobuf.message import Message

from object_detection.core.errors import InputError
from object_detection.ops import resize
from object_detection.protos import image_resizer_pb2

_METHODS = {
    image_resizer_pb2.BILINEAR: "bilinear",
    image_resizer_pb2.NEAREST_NEIGHBOR: "nearest",
    image_resizer_pb2.BICUBIC: "bicubic",
    image_resizer_pb2.AREA: "area",
}


def build(config: image_resizer_pb2.ImageResizer) -> resize.Resizer:
    kind = config.WhichOneof("image_resizer_oneof")
    if kind is None:
        raise InputError(
            "No resizer is chosen.",
            place="image_resizer",
            fix="Add, for example, `fixed_shape_resizer { height: 320 width: 320 }`.",
        )
    if kind == "identity_resizer":
        return resize.PadToMultiple(1)
    chosen = getattr(config, kind)
    gray = chosen.convert_to_grayscale
    if kind == "pad_to_multiple_resizer":
        (multiple,) = _sizes(chosen, kind, "multiple")
        return resize.PadToMultiple(multiple, grayscale=gray)
    method = _METHODS[chosen.resize_method]
    if kind == "fixed_shape_resizer":
        height, width = _sizes(chosen, kind, "height", "width")
        return resize.FixedShape(height, width, grayscale=gray, method=method)
    if kind == "conditional_shape_resizer":
        (threshold,) = _sizes(chosen, kind, "size_threshold")
        return resize.LimitSize(
            threshold, chosen.condition == chosen.SMALLER, grayscale=gray, method=method
        )
    low, high = _sizes(chosen, kind, "min_dimension", "max_dimension")
    if low > high:
        raise InputError(
            f"min_dimension ({low}) is above max_dimension ({high}).",
            place=f"image_resizer.{kind}",
            fix="Swap them.",
        )
    pad_values = tuple(chosen.per_channel_pad_value)
    return resize.KeepAspectRatio(
        low, high, chosen.pad_to_max_dimension, pad_values, grayscale=gray, method=method
    )


def _sizes(config: Message, kind: str, *names: str) -> list[int]:
    for name in names:
        if getattr(config, name) < 1:
            raise InputError(
                f"{getattr(config, name)} is not a size.",
                place=f"image_resizer.{kind}.{name}",
                fix="Give a number of pixels, 1 or more.",
            )
    return [getattr(config, name) for name in names]
