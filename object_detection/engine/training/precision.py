"""Mixed precision: the type that convolutions compute in, and float16's dynamic loss scale."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Sequence

import tensorflow as tf

from object_detection.engine import hardware
from object_detection.protos import train_pb2

_FORCED = {
    train_pb2.FLOAT32: tf.float32,
    train_pb2.BFLOAT16: tf.bfloat16,
    train_pb2.FLOAT16: tf.float16,
}
# Compute capabilities. A P100 has 6.0, a V100 7.0, a T4 7.5 and an A100 8.0.
_FIRST_GPU_WITH_TENSOR_CORES, _FIRST_GPU_WITH_BFLOAT16 = (7, 0), (8, 0)


def choose(
    config: train_pb2.TrainConfig, device_kind: str, variables: Sequence[tf.Variable]
) -> tuple[tf.DType, str]:
    """The type, and the reason for it if the config leaves a choice."""
    if config.precision in _FORCED:
        return _FORCED[config.precision], ""
    if not config.use_bfloat16:
        return tf.float32, ""
    dtype = fastest_on(device_kind, variables)
    if dtype == tf.bfloat16:
        return dtype, f"use_bfloat16 is set, and this {device_kind} is faster with it"
    if dtype == tf.float16:
        return dtype, (
            f"use_bfloat16 is set, and this {device_kind} has float16 in its place;"
            " precision: FLOAT32 turns it off"
        )
    return tf.float32, (
        f"use_bfloat16 would not make this model faster on this {device_kind};"
        " precision: BFLOAT16 forces it"
    )


def fastest_on(device_kind: str, variables: Sequence[tf.Variable]) -> tf.DType:
    """The half type that the hardware has instructions for, or else float32."""
    if device_kind == "TPU":
        return tf.bfloat16
    if device_kind == "GPU":
        oldest = min((gpu.capability or (0, 0) for gpu in hardware.gpus()), default=(0, 0))
        if oldest >= _FIRST_GPU_WITH_BFLOAT16:
            return tf.bfloat16
        return tf.float16 if oldest >= _FIRST_GPU_WITH_TENSOR_CORES else tf.float32
    return tf.bfloat16 if _cpu_gains_from_bfloat16(variables) else tf.float32


def _cpu_gains_from_bfloat16(variables: Sequence[tf.Variable]) -> bool:
    # A CPU gains only through oneDNN's bfloat16 kernels, which depthwise convolutions cannot use.
    cpu_info = pathlib.Path("/proc/cpuinfo")
    return (
        os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
        and cpu_info.exists()
        and any(flag in cpu_info.read_bytes() for flag in (b"amx_bf16", b"avx512_bf16"))
        and not any("depthwise" in variable.name for variable in variables)
    )


class LossScale:
    """Halves when gradients overflow, and doubles after 2,000 steps in a row that did not."""

    _STEPS_BEFORE_DOUBLING = 2000

    def __init__(self) -> None:
        # The scale, and the steps since it changed. Checkpoints hold both.
        self.state = tf.Variable([2.0**15, 0.0], trainable=False, name="loss_scale")

    @property
    def value(self) -> float:
        return float(self.state.numpy()[0])

    def adapt(self, gradients_are_finite: bool) -> bool:
        """Returns False if the gradients overflow even without scaling."""
        scale, good_steps = self.state.numpy()
        if not gradients_are_finite:
            self.state.assign([max(scale / 2, 1.0), 0.0])
            return bool(scale > 1)
        if good_steps + 1 < self._STEPS_BEFORE_DOUBLING:
            self.state.assign([scale, good_steps + 1])
        else:
            self.state.assign([min(scale * 2, 2.0**24), 0.0])
        return True
