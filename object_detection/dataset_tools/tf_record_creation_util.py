"""Sharded record files, for users' own conversion scripts."""

from __future__ import annotations

import contextlib

import tensorflow as tf

from object_detection.data.records import writing


def open_sharded_output_tfrecords(
    exit_stack: contextlib.ExitStack, base_path: str, num_shards: int
) -> list[tf.io.TFRecordWriter]:
    """Returns writers for `<base_path>-00000-of-00010` and so on, which close with `exit_stack`."""
    return writing.open_shards(exit_stack, base_path, num_shards)
