"""TensorFlow's errors from an input pipeline, turned into messages that name the record."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.core.wording import capitalised
from object_detection.data.records import surveying, tfrecord
from object_detection.data.tracing import FAULT_MARK, FIX_MARK
from object_detection.protos.input_reader_pb2 import InputReader

_FILE_ERRORS = (tf.errors.DataLossError, tf.errors.NotFoundError, tf.errors.PermissionDeniedError)
# TensorFlow reports these operations' faults with the same type as a model's.
_FROM_INPUT = re.compile(f"{FAULT_MARK}|IteratorGetNext|DecodeImage|ParseExample")
_ASSERTION = re.compile(rf"\[{FAULT_MARK}\]((?: \[.*?\])+)")


@contextlib.contextmanager
def explaining(reader: InputReader) -> Iterator[None]:
    """Turns a fault of the records, met inside the block, into an `InputError` that places it.

    Other errors pass unchanged.
    """
    try:
        yield
    except (*_FILE_ERRORS, tf.errors.InvalidArgumentError) as error:
        if not _FROM_INPUT.search(error.message):
            raise
        explanation = _explanation(error, reader)
        if explanation is None:
            raise
        raise explanation from error


def _explanation(error: tf.errors.OpError, reader: InputReader) -> InputError | None:
    patterns = reader.tf_record_input_reader.input_path
    assertion = _ASSERTION.search(error.message)
    words = assertion[1].strip()[1:-1].replace("] [", " ") if assertion else ""
    problem, _, fix = words.partition(f" {FIX_MARK} ")
    if fix:
        return InputError(capitalised(problem), place=", ".join(patterns), fix=fix)
    logger.info("The input failed. Reading the records again to find the place...")
    try:
        fault = surveying.first_fault(tfrecord.expand(patterns), reader)
    except InputError as missing:
        return missing
    if fault is None and problem:
        return InputError(problem, place=", ".join(patterns), fix="Write this record again.")
    return fault
