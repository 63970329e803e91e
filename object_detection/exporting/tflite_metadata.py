"""TFLite Model Metadata: how MediaPipe and Android's libraries feed a detector and read it.

The schema is MediaPipe's `metadata_schema.fbs`. Neither TensorFlow nor LiteRT ships classes for
it, so the few tables that a detector needs are laid out here.
"""

from __future__ import annotations

import io
import zipfile
from collections.abc import Sequence

import flatbuffers
import numpy as np

from object_detection.inference.export_folder import LINES
from object_detection.inference.runtimes.tflite import HALF_RANGE

ENTRY = "TFLITE_METADATA"  # Its name among a model's own entries.
READABLE_OUTPUTS = 4  # The libraries refuse a detector that has more.

_FILE_IDENTIFIER = b"M001"
_OLDEST_PARSER = "1.2.0"  # It added tensor groups.

# The fields of each table, in the schema's order. A union is two: its type, then its value.
_FIELDS = {
    "ModelMetadata": "name description version subgraph_metadata author license associated_files"
    " min_parser_version",
    "SubGraphMetadata": "name description input_tensor_metadata output_tensor_metadata"
    " associated_files input_process_units output_process_units input_tensor_groups"
    " output_tensor_groups",
    "TensorMetadata": "name description dimension_names content process_units stats"
    " associated_files",
    "TensorGroup": "name tensor_names",
    "Content": "content_properties_type content_properties range",
    "FeatureProperties": "",
    "ImageProperties": "color_space",
    "BoundingBoxProperties": "index type coordinate_type",
    "ValueRange": "min max",
    "ProcessUnit": "options_type options",
    "NormalizationOptions": "mean std",
    "Stats": "max min",
    "AssociatedFile": "name description type",
}
_CONTENT_TYPES = {"FeatureProperties": 1, "ImageProperties": 2, "BoundingBoxProperties": 3}
_NORMALIZATION_OPTIONS = _RGB = _BOUNDARIES = np.uint8(1)
_RATIO, _TENSOR_VALUE_LABELS = np.uint8(0), np.uint8(3)
_LEFT_TOP_RIGHT_BOTTOM = np.array([1, 0, 3, 2], np.uint32)  # Their places in a box.


class _Table:
    """A field is a string, a table, a list of either, or a NumPy number or vector."""

    def __init__(self, kind: str, **fields: object) -> None:
        self.kind = kind
        self.slots = {_FIELDS[kind].split().index(name): value for name, value in fields.items()}


def describing(outputs: Sequence[str], takes_bytes: bool) -> bytes:
    """The metadata of a file with these outputs, in this order."""
    described = _outputs()
    graph = _Table(
        "SubGraphMetadata",
        input_tensor_metadata=[_image(takes_bytes)],
        output_tensor_metadata=[described[name] for name in outputs],
        output_tensor_groups=[
            _Table(
                "TensorGroup",
                name="detection_result",
                tensor_names=["location", "category", "score"],
            )
        ],
    )
    model = _Table(
        "ModelMetadata",
        name="ObjectDetector",
        description="Finds objects in an image. Exported by object-detection.",
        subgraph_metadata=[graph],
        min_parser_version=_OLDEST_PARSER,
    )
    builder = flatbuffers.Builder()
    builder.Finish(_added(builder, model), _FILE_IDENTIFIER)
    return bytes(builder.Output())


def with_labels(model: bytes, lines: str) -> bytes:
    """Appends the file that the metadata names. Its readers take only an uncompressed ZIP."""
    file = io.BytesIO()
    file.write(model)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(LINES), lines)  # With no date, so that exports repeat.
    return file.getvalue()


def _image(takes_bytes: bool) -> _Table:
    half = np.array([HALF_RANGE], np.float32)
    normalization = _Table("NormalizationOptions", mean=half, std=half)
    low, high = np.array([[0], [255]] if takes_bytes else [[-1], [1]], np.float32)
    return _Table(
        "TensorMetadata",
        name="image",
        description="One RGB image.",
        content=_content(_Table("ImageProperties", color_space=_RGB)),
        process_units=[
            _Table("ProcessUnit", options_type=_NORMALIZATION_OPTIONS, options=normalization)
        ],
        stats=_Table("Stats", min=low, max=high),
    )


def _outputs() -> dict[str, _Table]:
    """The libraries know the first four by their names here."""

    def output(name: str, description: str, content: _Table, **fields: object) -> _Table:
        return _Table(
            "TensorMetadata", name=name, description=description, content=content, **fields
        )

    plain = _Table("FeatureProperties")
    corners = _Table(
        "BoundingBoxProperties",
        index=_LEFT_TOP_RIGHT_BOTTOM,
        type=_BOUNDARIES,
        coordinate_type=_RATIO,
    )
    third_axis = _Table("ValueRange", min=np.int32(2), max=np.int32(2))
    numbers, boxes = (_content(kind, range=third_axis) for kind in (plain, corners))
    labels = _Table("AssociatedFile", name=LINES, type=_TENSOR_VALUE_LABELS)
    return {
        "detection_scores": output("score", "From 0 to 1.", numbers),
        "detection_boxes": output("location", "ymin, xmin, ymax, xmax, from 0 to 1.", boxes),
        "num_detections": output("number of detections", "The rows in use.", _content(plain)),
        "detection_classes": output(
            "category", f"Lines of {LINES}, from 0.", numbers, associated_files=[labels]
        ),
        "detection_keypoints": output("keypoints", "y, x, from 0 to 1.", _content(plain)),
        "detection_keypoint_scores": output("keypoint scores", "From 0 to 1.", _content(plain)),
    }


def _content(properties: _Table, **fields: object) -> _Table:
    kind = np.uint8(_CONTENT_TYPES[properties.kind])
    return _Table("Content", content_properties_type=kind, content_properties=properties, **fields)


def _added(builder: flatbuffers.Builder, value: object) -> int:
    """Writes `value` after all that it refers to, and returns its offset."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        items = [_added(builder, item) for item in value]
        builder.StartVector(elemSize=4, numElems=len(items), alignment=4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    assert isinstance(value, _Table)
    numbers = {slot: x for slot, x in value.slots.items() if isinstance(x, np.integer)}
    offsets = {slot: _added(builder, x) for slot, x in value.slots.items() if slot not in numbers}
    builder.StartObject(max(value.slots, default=-1) + 1)
    for slot, offset in offsets.items():
        builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
    for slot, number in numbers.items():
        prepend = builder.PrependUint8Slot if number.itemsize == 1 else builder.PrependInt32Slot
        prepend(slot, int(number), 0)
    return builder.EndObject()
