"""Internal: `InputReader` messages to record streams and decoders."""

from __future__ import annotations

import dataclasses
import os

import tensorflow as tf

from object_detection.config import label_map, schema, support
from object_detection.core.errors import InputError, InputTypeError, raise_together
from object_detection.core.findings import Findings
from object_detection.data.records import stream, tfrecord
from object_detection.data.records.decoding import Decoder
from object_detection.protos.input_reader_pb2 import PNG_MASKS, InputReader

_WORKING_BYTES = 2 << 30
# A JPEG's pixels take about ten times its bytes, and are held as float32 in about three copies.
_WORKING_BYTES_PER_RECORD_BYTE = 120


@dataclasses.dataclass(frozen=True)
class Records:
    """A reader's encoded records, and how many to work on at once."""

    dataset: tf.data.Dataset
    parallel_calls: int


def require_type(name: str, value: object, message_type: type) -> None:
    if not isinstance(value, message_type):
        raise InputTypeError(
            f"`{name}` must be of type {message_type.__name__}, not {type(value).__name__}."
        )


def build_decoder(reader: InputReader, num_classes: int = 0) -> Decoder:
    raise_together(list(support.unsupported_settings(schema.settings(reader, "input reader, "))))
    # The checks before a run have already shown the map's warnings.
    names = label_map.load(reader.label_map_path, Findings()) if reader.label_map_path else None
    return Decoder(
        num_classes=num_classes,
        label_map=names,
        masks=reader.load_instance_masks,
        png_masks=reader.mask_type == PNG_MASKS,
        num_keypoints=reader.num_keypoints,
        keypoint_depths=reader.load_keypoint_depth_features,
        class_scores=reader.load_multiclass_scores,
        additional_channels=reader.num_additional_channels,
    )


def input_patterns(reader: InputReader, place: str = "input reader") -> list[str]:
    if not reader.tf_record_input_reader.input_path:
        fix = 'Add `tf_record_input_reader { input_path: "train.record" }`.'
        raise InputError("It names no records.", place=place, fix=fix)
    return list(reader.tf_record_input_reader.input_path)


def build_records(
    reader: InputReader,
    *,
    seed: int,
    batch_size: int,
    shard: stream.Shard,
    start: int = 0,
    one_pass: bool = False,
) -> Records:
    """The records of `shard` from position `start` on. `one_pass` reads each once, unshuffled."""
    weights = [1.0] if one_pass else _weights(reader)
    patterns = input_patterns(reader)
    groups = [patterns] if len(weights) == 1 else [[pattern] for pattern in patterns]
    shuffle = reader.shuffle and not one_pass
    order = stream.Order(
        shuffle_records=reader.shuffle_buffer_size if shuffle else 0,
        shuffle_files=shuffle and reader.filenames_shuffle_buffer_size > 1,
        epochs=1 if one_pass else reader.num_epochs or None,
        every_nth=max(1, reader.sample_1_of_n_examples),
        open_files=1 if one_pass else max(1, reader.num_readers),
        block_length=max(1, reader.read_block_length),
    )
    sources = [
        stream.Source(tfrecord.expand(group), order, shard, seed + (number << 32))
        for number, (group, weight) in enumerate(zip(groups, weights, strict=True))
        if weight
    ]
    records = stream.mix(sources, [weight for weight in weights if weight], seed, start)
    if order.epochs is None:
        # Otherwise `tf.distribute` asks every replica at every step whether its input has ended.
        records = records.apply(
            tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY)
        )
    record_bytes = max(source.record_bytes for source in sources)
    affordable = max(2, _WORKING_BYTES // (record_bytes * _WORKING_BYTES_PER_RECORD_BYTE))
    wanted = reader.num_parallel_batches * batch_size
    return Records(records, max(1, min(wanted, affordable, os.cpu_count() or 1)))


def prefetched(batches: tf.data.Dataset, reader: InputReader) -> tf.data.Dataset:
    """Finishes a pipeline whose order and memory must not depend on timing."""
    options = tf.data.Options()
    options.deterministic = True
    options.autotune.enabled = False
    options.experimental_optimization.inject_prefetch = False
    # -1 asks for a tuned number.
    ahead = reader.num_prefetch_batches if reader.num_prefetch_batches >= 0 else 2
    return batches.prefetch(ahead).with_options(options)


def _weights(reader: InputReader) -> list[float]:
    weights = list(reader.sample_from_datasets_weights)
    paths = len(reader.tf_record_input_reader.input_path)
    if weights and (len(weights) != paths or not min(weights) >= 0 or not any(weights)):
        raise InputError(
            f"The weights {[round(weight, 6) for weight in weights]} do not fit {paths} paths.",
            place="sample_from_datasets_weights",
            fix="Give one weight for each input_path, none below 0 and at least one above.",
        )
    return weights or [1.0]
