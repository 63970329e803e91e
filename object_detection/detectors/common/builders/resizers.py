"""`ImageResizer` messages to resizers."""

from __future__ import annotations

from object_detection.config import schema
from object_detection.ops import resize
from object_detection.protos import image_resizer_pb2

_METHODS = {
    image_resizer_pb2.BILINEAR: "bilinear",
    image_resizer_pb2.NEAREST_NEIGHBOR: "nearest",
    image_resizer_pb2.BICUBIC: "bicubic",
    image_resizer_pb2.AREA: "area",
}


def build(config: image_resizer_pb2.ImageResizer) -> resize.Resizer:
    kind, chosen = schema.chosen(config, "image_resizer")
    if kind == "identity_resizer":
        return resize.PadToMultiple(1)
    gray = chosen.convert_to_grayscale
    if kind == "pad_to_multiple_resizer":
        return resize.PadToMultiple(chosen.multiple, grayscale=gray)
    method = _METHODS[chosen.resize_method]
    if kind == "fixed_shape_resizer":
        return resize.FixedShape(chosen.height, chosen.width, grayscale=gray, method=method)
    if kind == "conditional_shape_resizer":
        grows = chosen.condition == chosen.SMALLER
        return resize.LimitSize(chosen.size_threshold, grows, grayscale=gray, method=method)
    low, high = chosen.min_dimension, chosen.max_dimension
    pad_values = tuple(chosen.per_channel_pad_value)
    return resize.KeepAspectRatio(
        low, high, chosen.pad_to_max_dimension, pad_values, grayscale=gray, method=method
    )
