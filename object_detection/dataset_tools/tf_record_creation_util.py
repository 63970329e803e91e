"""Sharded record files, for users' own conversion scripts."""

from object_detection.data.records.writing import open_sharded_output_tfrecords

__all__ = ["open_sharded_output_tfrecords"]
