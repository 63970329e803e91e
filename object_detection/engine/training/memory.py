"""The memory that a training step on the CPU needs, and what the machine has."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import mmap
import os
import pathlib

import numpy as np
import tensorflow as tf

# The backward pass needs the outputs of these, so all of them are in memory at once.
_LINEAR_OPS = {"Conv2D", "DepthwiseConv2dNative", "MatMul"}
_KEPT_FOR_BACKWARD_PASS = _LINEAR_OPS | {"FusedBatchNormV3", "Relu", "Relu6", "Sigmoid"}


def of_step(graph: tf.Graph) -> int:
    """An estimate in bytes, which leaves out maps of unknown size."""
    operations = graph.get_operations()
    forward = itertools.takewhile(lambda op: not op.name.startswith("gradient_tape/"), operations)
    outputs = [op.outputs[0] for op in forward if op.type in _KEPT_FOR_BACKWARD_PASS]
    return sum((output.shape.num_elements() or 0) * output.dtype.size for output in outputs)


def of_machine() -> int | None:
    if not hasattr(os, "sysconf"):  # Windows reports a failed allocation instead.
        return None
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    with contextlib.suppress(OSError, ValueError):  # A container's limit, if it has one.
        limits.append(int(pathlib.Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return min(limits)


def use_huge_pages(size: int) -> None:
    """Asks Linux for 2 MB pages under the next `size` bytes of tensors, and touches none of them.

    With oneDNN, and in our commands, TensorFlow keeps the memory of a freed tensor for later ones.
    Otherwise, or on a system that has no such pages, nothing changes.
    """
    if not hasattr(mmap, "MADV_HUGEPAGE") or not 0 < size < (of_machine() or 0) // 2:
        return
    # If there is too little memory, the step will say so itself.
    with contextlib.suppress(tf.errors.ResourceExhaustedError), tf.device("CPU:0"):
        block = tf.raw_ops.Empty(shape=[-(-size >> 20), 1 << 18], dtype=tf.float32)
        start = np.asarray(memoryview(block)).ctypes.data // mmap.PAGESIZE * mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_HUGEPAGE)
