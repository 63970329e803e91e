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
    image_resizer_pb2.CENTERED_BILINEAR: "centered_bilinear",
    image_resizer_pb2.ANTIALIASED_BILINEAR: "antialiased_bilinear",
}
_ROUNDINGS = {
    image_resizer_pb2.KeepAspectRatioResizer.NEAREST: resize.nearest_size,
    image_resizer_pb2.KeepAspectRatioResizer.LONG_SIDE_DOWN: resize.size_with_long_side_down,
    image_resizer_pb2.KeepAspectRatioResizer.BOTH_DOWN: resize.size_with_both_down,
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
    pad_values, rounded = tuple(chosen.per_channel_pad_value), _ROUNDINGS[chosen.rounding]
    return resize.KeepAspectRatio(
        low, high, chosen.pad_to_max_dimension, pad_values, rounded, grayscale=gray, method=method
    )
