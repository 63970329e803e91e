"""Datasets of decoded records, for looking at data."""

from __future__ import annotations

import functools
from collections.abc import Callable

import tensorflow as tf

from object_detection.builders import inputs_builder, reader_builder
from object_detection.compat import batches
from object_detection.data.tracing import no_autograph
from object_detection.protos.input_reader_pb2 import InputReader

__all__ = ["build"]


def build(
    input_reader_config: InputReader,
    batch_size: int | None = None,
    transform_input_data_fn: Callable[[dict[str, tf.Tensor]], object] | None = None,
    input_context: tf.distribute.InputContext | None = None,
) -> tf.data.Dataset:
    """The reader's records, as the dicts of `TfExampleDecoder.decode`.

    `transform_input_data_fn` runs on each dict. `batch_size` stacks its results, which must then
    agree in shape. With `input_context`, this is one worker's share.
    """
    reader = input_reader_config
    reader_builder.require_type("input_reader_config", reader, InputReader)
    size, shard = inputs_builder.share(batch_size or 0, input_context)
    decode = functools.partial(batches.decode_record, reader_builder.build_decoder(reader))
    encoded = reader_builder.build_records(
        reader, seed=inputs_builder.fresh_seed(), batch_size=size or 1, shard=shard
    )
    dataset = encoded.dataset.map(no_autograph(decode), encoded.parallel_calls)
    if transform_input_data_fn is not None:
        dataset = dataset.map(transform_input_data_fn, encoded.parallel_calls)
    if size:
        dataset = dataset.batch(size, drop_remainder=reader.drop_remainder)
    return reader_builder.prefetched(dataset, reader)
