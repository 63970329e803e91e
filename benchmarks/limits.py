"""Sets the training step beside the bare network and beside this CPU's arithmetic.

    python benchmarks/limits.py [WORKLOAD ...]

Whole steps and bare passes take turns, so that a change in the machine's speed meets both.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable

import workloads  # isort: skip  # It sets TensorFlow's defaults.
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import Inputs

DEFAULTS = ("fpnlite", "fpnlite_90_classes", "efficientdet_d0", "retinanet50_bfloat16")
STEPS_IN_A_TURN = 3


def bare_pass(training: workloads.Training, inputs: Inputs) -> Callable[[], object]:
    """The network and its gradients, by the step's own routes: no targets, loss or update."""
    detector, options = training.detector, training.update.options

    @tf.function(autograph=False)
    def gradients(inputs: Inputs) -> list[tf.Tensor]:
        mode = Mode(True, tf.zeros([2], tf.int64), options.dtype, options.for_cpu)
        with tf.GradientTape() as tape:
            found = detector.predict(inputs, mode)
        outputs = [found.codes, found.logits]
        # The outputs stand in for their own gradients, so that neither can be left out.
        results = tape.gradient(outputs, detector.trainable_variables, outputs)
        return [result for result in results if result is not None]

    return lambda: gradients(inputs)


def step_flops(training: workloads.Training, inputs: Inputs) -> int:
    """Of plain convolutions, with a backward pass that costs twice the forward one."""
    forward = tf.function(lambda: training.detector.predict(inputs).logits, autograph=False)
    total = 0
    for operation in forward.get_concrete_function().graph.get_operations():
        if operation.type in ("Conv2D", "DepthwiseConv2dNative"):
            cells = operation.outputs[0].shape[:3].num_elements()
            total += 2 * cells * operation.inputs[1].shape.num_elements()
    return 3 * total


def dense_rate() -> float:
    """The float32 FLOPs a second of one large convolution."""
    maps, kernel = tf.random.uniform((4, 66, 66, 256)), tf.random.uniform((3, 3, 256, 256))
    runs = timeit.repeat(lambda: tf.nn.conv2d(maps, kernel, 1, "VALID"), number=1, repeat=10)
    return 2 * 4 * 64**2 * kernel.shape.num_elements() / min(runs)


def measure(training: workloads.Training, turns: int) -> list[float]:
    """The seconds of a step, of a bare pass and of the arithmetic, and the share spent waiting."""
    batches = training.batches.next()
    bare = bare_pass(training, batches[0].inputs)
    training.update(batches, 0, training.rate)
    bare()
    steps, waits, passes, rates = [], [], [], []
    for _ in range(turns):
        for _ in range(STEPS_IN_A_TURN):
            started = time.perf_counter()
            batches = training.batches.next()
            waits.append(time.perf_counter() - started)
            training.update(batches, len(steps), training.rate)
            steps.append(time.perf_counter() - started)
        passes += timeit.repeat(bare, number=1, repeat=STEPS_IN_A_TURN)
        rates.append(dense_rate())
    floor = step_flops(training, batches[0].inputs) / statistics.median(rates)
    return [statistics.median(steps), statistics.median(passes), floor, sum(waits) / sum(steps)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=DEFAULTS, help="of the SSD family")
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    print(f"{'':22}{'step, s':>9}{'bare, s':>9}{'ratio':>7}{'floor, s':>10}{'ratio':>7}{'wait':>8}")
    for name in args.workloads:
        with tempfile.TemporaryDirectory() as folder:
            training = workloads.Training(workloads.WORKLOADS[name].pipeline(folder))
            step, bare, floor, wait = measure(training, args.turns)
        print(
            f"{name:22}{step:9.2f}{bare:9.2f}{step / bare:7.2f}{floor:10.2f}{step / floor:7.2f}"
            f"{wait:8.2%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
