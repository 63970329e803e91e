"""Helpers for the functions that `tf.data` traces."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import tensorflow as tf

Result = TypeVar("Result")

# Opens the text of each of our assertions, so that it can be found in TensorFlow's error.
FAULT_MARK = "<record fault>"
# Precedes the fix, in an assertion that says all there is to say.
FIX_MARK = "Fix:"


def no_autograph(function: Callable[..., Result]) -> Callable[..., Result]:
    """Keeps AutoGraph away from `function`. Its rewriting costs seconds, and nothing needs it."""

    # The wrapper is marked rather than `function`, which may be a method or a partial.
    @tf.autograph.experimental.do_not_convert
    def call(*arguments: object) -> Result:
        return function(*arguments)

    return call


def require(condition: tf.Tensor, *message: str | tf.Tensor) -> tf.Operation:
    """Ends the input with `message` (strings and tensors) unless `condition` holds."""
    return tf.raw_ops.Assert(condition=condition, data=[FAULT_MARK, *message], summarize=4)
