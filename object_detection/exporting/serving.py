"""The function that an export serves: raw images in, float32 detections out."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.compat.adapters import detector_of
from object_detection.compat.family_model import FamilyModel
from object_detection.compat.users_code import as_written
from object_detection.config.support import unsupported
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.core.types import Inputs
from object_detection.data.images import decode_image
from object_detection.data.pixel_range import PixelRange

_Preprocess = Callable[[tf.Tensor], Inputs]
_Decode = Callable[[tf.Tensor], tf.Tensor]
_Outputs = dict[str, tf.Tensor]


def _from_pixels(images: tf.Tensor, preprocess: _Preprocess, _: _Decode) -> Inputs:
    return preprocess(tf.cast(images, tf.float32))


def _from_encoded(files: tf.Tensor, preprocess: _Preprocess, decode: _Decode) -> Inputs:
    """Preprocesses each of `files` (string [B]) by itself, then pads them to one size."""

    def prepare(encoded: tf.Tensor) -> Inputs:
        return _from_pixels(decode(encoded)[None], preprocess, decode)

    def add(index: tf.Tensor, batch: Inputs) -> tuple[tf.Tensor, Inputs]:
        new = prepare(files[index])
        size = tf.maximum(tf.shape(batch.images), tf.shape(new.images))
        images = [
            tf.image.pad_to_bounding_box(x.images, 0, 0, size[1], size[2]) for x in (batch, new)
        ]
        shapes = tf.concat([batch.true_shapes, new.true_shapes], axis=0)
        return index + 1, Inputs(tf.ensure_shape(tf.concat(images, axis=0), free.images), shapes)

    first = prepare(files[0])
    free = Inputs(*(tf.TensorShape([None, *part.shape[1:]]) for part in first))
    return tf.while_loop(
        lambda index, _: index < tf.size(files),
        add,
        (tf.constant(1), first),
        shape_invariants=(tf.TensorShape([]), free),
    )[1]


def _from_examples(examples: tf.Tensor, preprocess: _Preprocess, decode: _Decode) -> Inputs:
    key = "image/encoded"
    files = tf.io.parse_example(examples, {key: tf.io.FixedLenFeature([], tf.string)})[key]
    return _from_encoded(files, preprocess, decode)


class InputType(NamedTuple):
    shape: list[int | None]
    dtype: tf.DType
    read: Callable[[tf.Tensor, _Preprocess, _Decode], Inputs]


INPUT_TYPES = {
    "image_tensor": InputType([None, None, None, 3], tf.uint8, _from_pixels),
    "float_image_tensor": InputType([None, None, None, 3], tf.float32, _from_pixels),
    "encoded_image_string_tensor": InputType([None], tf.string, _from_encoded),
    "tf_example": InputType([None], tf.string, _from_examples),
}


def input_type(name: str) -> InputType:
    if name not in INPUT_TYPES:
        raise unsupported("input type", name, INPUT_TYPES, place="input_type")
    return INPUT_TYPES[name]


def trace(
    model: DetectionModel,
    kind: InputType,
    side_inputs: Sequence[tf.TensorSpec] = (),
    deep_range: PixelRange | None = None,
) -> tf.types.experimental.ConcreteFunction:
    """Its first argument is `input_tensor`. Classes count from 1, as in label maps."""
    decode = functools.partial(decode_image, deep_range=deep_range)

    def detect(input_tensor: tf.Tensor, *sides: tf.Tensor) -> dict[str, tf.Tensor]:
        images, shapes = kind.read(input_tensor, detector_of(model).preprocess, decode)
        keywords = {spec.name: side for spec, side in zip(side_inputs, sides, strict=True)}
        predictions = call(model.predict, images, shapes, **keywords)
        found = dict(call(model.postprocess, predictions, shapes))
        found["detection_classes"] = tf.cast(found["detection_classes"], tf.float32) + 1
        return {key: tf.cast(value, tf.float32) for key, value in found.items()}

    def call(method: Callable[..., _Outputs], *args: object, **keywords: tf.Tensor) -> _Outputs:
        is_ours = isinstance(getattr(method, "__self__", None), FamilyModel)
        return method(*args, **keywords) if is_ours else as_written(method, *args, **keywords)

    # A user's own model may count on a batch of one, which is all that it ever got as uint8.
    shape = list(kind.shape)
    if kind.dtype == tf.uint8 and not isinstance(model, FamilyModel):
        shape[0] = 1
    spec = tf.TensorSpec(shape, kind.dtype, "input_tensor")
    return tf.function(detect, autograph=False).get_concrete_function(spec, *side_inputs)


def parse_side_inputs(shapes: str, types: str, names: str) -> list[tf.TensorSpec]:
    """The extra inputs of a user's own model, from the three flags that describe them."""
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
