"""One record at a time: what it holds, and the faults for which the decoder would stop."""

from __future__ import annotations

import dataclasses
import io
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError

from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.wording import width_by_height
from object_detection.data import images
from object_detection.data.annotations import limits, pictures
from object_detection.data.pixel_range import LEVELS_KEY, RANGE_KEY, PixelRange
from object_detection.data.records.tfrecord import Record
from object_detection.protos import input_reader_pb2

PNG_MASKS, NUMERICAL_MASKS = "PNG_MASKS", "NUMERICAL_MASKS"

_CORNERS = ("ymin", "xmin", "ymax", "xmax")
_MASK = "image/object/mask"
_CHANNELS = "image/additional_channels/encoded"
_TEXT, _LABEL = "image/object/class/text", "image/object/class/label"
# The decoder takes these at any length, but not in another type.
_OTHER_KINDS = {
    "image/object/weight": "float",
    "image/object/area": "float",
    "image/object/is_crowd": "int64",
    "image/object/difficult": "int64",
    "image/object/group_of": "int64",
}
_WHOLE_IMAGE_ENDINGS = (b"\xff\xd9", b"IEND\xae\x42\x60\x82")
_WRITE_AGAIN = "Write the records again, for instance with `object-detection convert`."


@dataclasses.dataclass(frozen=True)
class Example:
    """A record's annotations, as they were written."""

    name: str  # The image's file name or source id. It may be empty.
    source_id: bytes
    header: pictures.Header
    annotated_size: tuple[int, int] | None  # Width and height.
    boxes: list[tuple[float, ...]]
    texts: list[str]  # Empty, or one for each box. Likewise `labels`.
    labels: list[int]
    mask_type: str | None
    num_keypoints: int
    scaled_from: PixelRange | None = None  # The range of a conversion that met deep images.
    levels: tuple[float, float] | None = None  # `Levels.usual`, if this image is or was deep.
    has_deep_channels: bool = False
    image_hash: int = 0  # Of the encoded image, and only for this process.


def examine(record: Record, reader: input_reader_pb2.InputReader | None, decode: bool) -> Example:
    """Raises an `InputError` that names the record if `reader` could not use it.

    Without `decode`, an image is decoded only if it does not end as a JPEG or PNG file does.
    """
    name = ""
    try:
        features = _Features(record.content)
        source_id = features.one("image/source_id", "bytes", b"")
        name = _text(features.one("image/filename", "bytes", b"") or source_id)
        features.one("image/key/sha256", "bytes", b"")
        header = _check_image(features, decode)
        boxes = _boxes(features)
        for key, kind in _OTHER_KINDS.items():
            features.get(key, kind)
        by_text = reader is None or bool(reader.label_map_path)
        texts, labels = _classes(features, len(boxes), by_text)
        width, height = (features.one(f"image/{side}", "int64", 0) for side in ("width", "height"))
        example = Example(
            name=name,
            source_id=source_id,
            header=header,
            annotated_size=(width, height) if min(width, height) > 1 else None,
            boxes=boxes,
            texts=texts,
            labels=labels,
            mask_type=_mask_type(features),
            num_keypoints=features.length("image/object/keypoint/y") // max(len(boxes), 1),
            scaled_from=_scaled_from(features),
            levels=header.levels.usual if header.levels else _pair(features, LEVELS_KEY),
            has_deep_channels=_has_deep_channels(features, reader),
            image_hash=hash(features.one("image/encoded", "bytes", b"")),
        )
        if reader is not None and reader.load_instance_masks:
            _check_masks(features, example, reader, decode)
        if reader is not None and reader.num_keypoints:
            _check_keypoints(features, example, reader.num_keypoints)
        if reader is not None and reader.num_additional_channels:
            _check_channels(features, reader.num_additional_channels)
    except InputError as error:
        place = f"{record.location}, image {name!r}" if name else str(record.location)
        raise InputError(error.problem, place=place, fix=error.fix) from None
    return example


class _Features:
    def __init__(self, content: bytes) -> None:
        try:
            self._features = tf.train.Example.FromString(content).features.feature
        except DecodeError:
            raise InputError("This is not a tf.train.Example.", fix=_WRITE_AGAIN) from None

    def keys(self) -> list[str]:
        return sorted(self._features)

    def kind(self, key: str) -> str | None:
        kind = self._features[key].WhichOneof("kind") if key in self._features else None
        return kind and kind.removesuffix("_list")

    def length(self, key: str) -> int:
        kind = self.kind(key)
        return len(self.get(key, kind)) if kind else 0

    def get(self, key: str, kind: str) -> Sequence[Any]:
        found = self.kind(key)
        if found is None:
            return ()
        if found != kind:
            raise InputError(
                f"{key} holds {found} values, where {kind} values belong.",
                fix=f"Write it with dataset_util.{kind}_list_feature.",
            )
        return getattr(self._features[key], f"{kind}_list").value

    def one(self, key: str, kind: str, default: Any) -> Any:
        values = self.get(key, kind)
        if self.kind(key) and len(values) != 1:
            raise InputError(f"{key} holds {len(values)} values, not one.", fix=_WRITE_AGAIN)
        return values[0] if values else default


def _text(value: bytes) -> str:
    return value.decode("utf-8", "backslashreplace")


def _check_image(features: _Features, decode: bool) -> pictures.Header:
    encoded = features.length("image/encoded") and features.one("image/encoded", "bytes", b"")
    if not encoded:
        raise InputError(
            f"There is no image under image/encoded. The keys are: "
            f"{wording.listed(features.keys()) or 'none'}.",
            fix=_WRITE_AGAIN,
        )
    header = pictures.inspect(io.BytesIO(encoded), decode=False)
    if decode or not encoded.endswith(_WHOLE_IMAGE_ENDINGS):
        try:
            images.decode_image(encoded)
        except tf.errors.InvalidArgumentError:
            raise InputError(
                "The image cannot be decoded: it is cut short, corrupt, or not a JPEG, PNG, BMP"
                " or GIF.",
                fix=f"Replace or remove that image. {_WRITE_AGAIN}",
            ) from None
    return pictures.inspect(io.BytesIO(encoded), decode=True) if header.is_deep else header


def _pair(features: _Features, key: str) -> tuple[float, float] | None:
    values = features.get(key, "float")
    if len(values) not in (0, 2):
        raise InputError(f"{key} holds {len(values)} values, not two.", fix=_WRITE_AGAIN)
    return (values[0], values[1]) if values else None


def _scaled_from(features: _Features) -> PixelRange | None:
    pair = _pair(features, RANGE_KEY)
    return PixelRange.checked(*pair, RANGE_KEY) if pair else None


def _has_deep_channels(features: _Features, reader: input_reader_pb2.InputReader | None) -> bool:
    if reader is None or not reader.num_additional_channels:
        return False
    planes = features.get(_CHANNELS, "bytes")
    return any(pictures.inspect(io.BytesIO(plane), decode=False).is_deep for plane in planes)


def _boxes(features: _Features) -> list[tuple[float, ...]]:
    columns = {name: features.get(f"image/object/bbox/{name}", "float") for name in _CORNERS}
    counts = {name: len(column) for name, column in columns.items()}
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"{count} {name}" for name, count in counts.items())
        raise InputError(f"The lists of image/object/bbox differ: {listed}.", fix=_WRITE_AGAIN)
    if counts["ymin"] > limits.MAX_OBJECTS:
        raise InputError(
            f"The record has {counts['ymin']:,} objects; the limit is {limits.MAX_OBJECTS:,}.",
            fix="Cut it into tiles.",
        )
    outside = [
        (abs(value), name, value)
        for name, column in columns.items()
        for value in column
        if abs(value - 0.5) > 0.5 + limits.MAX_OVERSHOOT + 1e-6  # False for NaN.
    ]
    if outside:
        _, name, value = max(outside)
        raise InputError(
            f"A box has {name} {value:g}, but coordinates run from 0 to 1.",
            fix="Normalise them: divide x by the image's true width and y by its true height."
            " `object-detection convert` does that.",
        )
    return list(zip(*columns.values(), strict=True))


def _classes(features: _Features, boxes: int, by_text: bool) -> tuple[list[str], list[int]]:
    """Texts and labels. Only the list that decides the classes must be of the right length."""
    if (count := max(features.length(_TEXT), features.length(_LABEL))) > limits.MAX_OBJECTS:
        problem = f"The image has {count:,} class entries; the limit is {limits.MAX_OBJECTS:,}."
        raise InputError(problem, fix="Write one class for each box.")
    texts = [_text(text) for text in features.get(_TEXT, "bytes")]
    labels = list(features.get(_LABEL, "int64"))
    key, deciding = (_TEXT, texts) if by_text and "".join(texts).strip() else (_LABEL, labels)
    if boxes and deciding:
        _require_count(key, len(deciding), boxes)
    return texts if len(texts) == boxes else [], labels if len(labels) == boxes else []


def _require_count(key: str, found: int, boxes: int) -> None:
    if found != boxes:
        raise InputError(
            f"{key} has {found} values for {boxes} boxes.",
            fix="Write one value for each box, in the same order.",
        )


def _mask_type(features: _Features) -> str | None:
    if not features.length(_MASK):
        return None
    return PNG_MASKS if features.kind(_MASK) == "bytes" else NUMERICAL_MASKS


def _check_masks(
    features: _Features, example: Example, reader: input_reader_pb2.InputReader, decode: bool
) -> None:
    expected = PNG_MASKS if reader.mask_type == input_reader_pb2.PNG_MASKS else NUMERICAL_MASKS
    if example.boxes and not example.mask_type:
        raise InputError(
            f"load_instance_masks is set, but there are no masks under {_MASK}.",
            fix="Convert annotations that have outlines, or train on boxes alone: a model without"
            " masks, and no load_instance_masks.",
        )
    if example.mask_type not in (None, expected):
        raise InputError(
            f"The masks are stored as {example.mask_type}, but the reader expects {expected}.",
            fix=f"Set `mask_type: {example.mask_type}` in the input reader.",
        )
    if expected == NUMERICAL_MASKS:
        width, height = example.annotated_size or (1, 1)
        found = len(features.get(_MASK, "float"))
        if found != len(example.boxes) * height * width:
            raise InputError(
                f"{_MASK} has {found} values, not one for each of {len(example.boxes)} objects"
                f" and {width_by_height(width=width, height=height)} pixels.",
                fix="Write one full-size mask for each box, and image/width and image/height.",
            )
        return
    masks = features.get(_MASK, "bytes")
    _require_count(_MASK, len(masks), len(example.boxes))
    for number, mask in enumerate(masks, 1):
        if decode or not mask.endswith(_WHOLE_IMAGE_ENDINGS):
            try:
                pictures.inspect(io.BytesIO(mask), decode=True)
            except InputError as error:
                raise InputError(f"Mask {number}: {error.problem}", fix=_WRITE_AGAIN) from None


def _check_keypoints(features: _Features, example: Example, num_keypoints: int) -> None:
    boxes = len(example.boxes)
    for name, kind in (("y", "float"), ("x", "float"), ("visibility", "int64")):
        key = f"image/object/keypoint/{name}"
        found = len(features.get(key, kind))
        if found in (0, boxes * num_keypoints) or not boxes:
            continue
        fix = "Write the same number of keypoints for every object, with visibility 0 if unseen."
        if found == boxes * example.num_keypoints:
            fix = f"Set `num_keypoints: {example.num_keypoints}` in the input reader."
        raise InputError(
            f"{key} has {found} values for {boxes} boxes, but num_keypoints is {num_keypoints}.",
            fix=fix,
        )


def _check_channels(features: _Features, expected: int) -> None:
    if (found := len(features.get(_CHANNELS, "bytes"))) != expected:
        raise InputError(
            f"{_CHANNELS} has {found} images, but num_additional_channels is {expected}.",
            fix=f"Set `num_additional_channels: {found}` in the input reader.",
        )
