"""Cheap fingerprints of what a run rests on: its records, and the settings that decide a score."""

from __future__ import annotations

import concurrent.futures
import hashlib
import time
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import tensorflow as tf
from google.protobuf import text_format

from object_detection.config import families
from object_detection.config import label_map as label_maps
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.wording import counted
from object_detection.data.records import tfrecord
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_SECONDS_FOR_CHECKSUMS = 1.0
_MOST_REMOTE_BYTES = 64 << 20  # A bucket sends whole blocks, however little is read of them.
_END_BYTES = 4096
_FILES_AT_A_TIME = 16
_HEADER_BYTES, _CHECKSUM_BYTES = 12, 4

_READER_FIELDS = ("sample_1_of_n_examples", "load_instance_masks", "mask_type", "num_keypoints")
_EVAL_FIELDS = (
    "metrics_set",
    "parameterized_metric",
    "super_categories",
    "use_moving_averages",
    "skip_predictions_for_unlabeled_class",
    "image_classes_field_map_empty_to_ones",
)


class Records(NamedTuple):
    """Of the content of record files. Their names, times and order do not count."""

    size: int
    ends: str  # Of each file's length and last bytes.
    # Of the checksum that each record carries. Both are empty if there were too many to visit.
    checksums: str = ""
    number: int = 0

    def differs_from(self, other: Records) -> bool:
        if self.checksums and other.checksums:
            return self.checksums != other.checksums
        return self.ends != other.ends

    def change_from(self, earlier: Records) -> str:
        if self.number and earlier.number and self.number != earlier.number:
            return f"{counted(self.number, 'record')} in place of {earlier.number:,}"
        if self.size != earlier.size:
            return f"{counted(self.size, 'byte')} in place of {earlier.size:,}"
        return "the same size, but other content"


def of_records(reader: InputReader, quick: bool = False) -> Records:
    """`quick` reads only the end of each file."""
    paths = tfrecord.expand(reader.tf_record_input_reader.input_path)
    with concurrent.futures.ThreadPoolExecutor(_FILES_AT_A_TIME) as pool:
        ends = list(pool.map(_end_of, paths))
    size = sum(length for length, _ in ends)
    is_far = any(map(files.is_url, paths)) and size > _MOST_REMOTE_BYTES
    checksums = [] if quick or is_far else _checksums(paths)
    content = _digest(checksums) if checksums else ""
    return Records(size, _digest(end for _, end in ends), content, len(checksums))


def of_scoring(pipeline: TrainEvalPipelineConfig) -> dict[str, str]:
    """A digest of each setting that decides the first eval reader's scores, by its name."""
    reader, model = pipeline.eval_input_reader[0], type(pipeline.model)()
    model.CopyFrom(pipeline.model)
    families.set_keypoint_map_path(model, "")  # It changes when the run moves.
    texts = {f"eval_input_reader.{name}": str(getattr(reader, name)) for name in _READER_FIELDS}
    for name in _EVAL_FIELDS:
        alone = type(pipeline.eval_config)(**{name: getattr(pipeline.eval_config, name)})
        texts[f"eval_config.{name}"] = text_format.MessageToString(alone)
    texts["the model block"] = text_format.MessageToString(model)
    if path := reader.label_map_path:
        ids = label_maps.load(path, Findings()).ids_by_text
        texts["the label map"] = str(sorted(ids.items()))
    return {name: _digest([text.encode()]) for name, text in texts.items()}


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:16]


def _open(path: str) -> BinaryIO:
    return tf.io.gfile.GFile(path, "rb") if files.is_url(path) else open(path, "rb", buffering=0)


def _end_of(path: str) -> tuple[int, bytes]:
    size = tfrecord.size(path)
    with _open(path) as file:
        file.seek(max(size - _END_BYTES, 0))
        return size, hashlib.sha256(b"%d " % size + file.read(_END_BYTES)).digest()


def _checksums(paths: list[str]) -> list[bytes]:
    """Empty if time runs out, or at damage, which the readers report."""
    deadline, checksums = time.monotonic() + _SECONDS_FOR_CHECKSUMS, []
    try:
        for path in paths:
            with _open(path) as file:
                for offset, length in tfrecord.spans(path):
                    if time.monotonic() > deadline:
                        return []
                    file.seek(offset + _HEADER_BYTES + length)
                    checksums.append(file.read(_CHECKSUM_BYTES))
    except InputError:
        return []
    return checksums
