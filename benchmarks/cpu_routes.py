"""Times each faster route for the CPU against the plain op that it replaces.

    python benchmarks/cpu_routes.py [ROUTE ...]

The two take turns in one process, on shapes from the named models. The time is CPU time, summed
over the threads. A ratio above 1 means that the route is faster, and its quartiles show the noise.
"""

from __future__ import annotations

import argparse
import ctypes
import functools
import mmap
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from unittest import mock

import workloads  # noqa: F401  # isort: skip  # It sets TensorFlow's defaults.
import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.engine.training import fixed_order
from object_detection.nn import blocks, losses
from object_detection.nn.cpu import lean_swish, pointwise, winograd
from object_detection.nn.style import Norm, Style, swish
from object_detection.ops import boxes as box_ops
from object_detection.ops import heatmaps, matching, nms

Run = Callable[[], object]
Timer = Callable[[], float]  # Runs once, and returns the CPU seconds.
Cases = Iterator[tuple[str, Timer, Timer]]  # A label, the plain op, and the route.

RELU, SWISH = Style(norm=Norm(), activation=tf.nn.relu6), Style(norm=Norm(), activation=swish)


def cpu_seconds(run: Run) -> float:
    started = time.process_time()
    run()
    return time.process_time() - started


def traced(function: Callable[..., object], *inputs: object) -> Timer:
    concrete = tf.function(function, autograph=False).get_concrete_function(*inputs)
    return functools.partial(cpu_seconds, lambda: concrete(*inputs))


def with_gradients(
    function: Callable[..., tf.Tensor], *inputs: tf.Tensor, variables: Sequence[tf.Variable] = ()
) -> Timer:
    """A forward and a backward pass. The output stands in for its own gradient."""

    def both_passes(*inputs: tf.Tensor) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(inputs[0])
            output = function(*inputs)
        trainable = [variable for variable in variables if variable.trainable]
        return tape.gradient(output, [inputs[0], *trainable], output)

    return traced(both_passes, *inputs)


def block_pair(
    block: blocks.Block | blocks.Sequential,
    shape: Sequence[int],
    switch: object,
    training: bool = True,
) -> tuple[Timer, Timer]:
    """The block without and with the route that `switch`, a `mock.patch`, turns off."""
    x, mode = tf.random.normal(shape), Mode(training, for_cpu=True)

    def timer() -> Timer:
        if training:
            return with_gradients(lambda x: block(x, mode), x, variables=block.variables)
        return traced(lambda x: block(x, mode), x)

    with switch:
        plain = timer()
    return plain, timer()


def off(module: object, condition: str) -> object:
    return mock.patch.object(module, condition, return_value=False)


def winograd_cases() -> Cases:
    for model, shape, training in [
        ("RetinaNet50 step", (4, 40, 40, 256), True),
        ("RetinaNet50 step", (4, 40, 40, 128), True),
        ("RetinaNet50 step", (4, 10, 10, 512), True),
        ("RetinaNet50 evaluation", (1, 40, 40, 256), False),
        ("RetinaNet50 evaluation", (1, 40, 40, 128), False),
        ("RetinaNet50 evaluation", (1, 20, 20, 256), False),
    ]:
        block = blocks.conv_block("conv", shape[3], shape[3], 3, RELU)
        yield f"{model} {shape}", *block_pair(block, shape, off(winograd, "is_faster"), training)


def matmul_cases() -> Cases:
    for model, shape, channels, stride in [
        ("FPNLite", (8, 80, 80, 144), 24, 1),
        ("FPNLite", (8, 40, 40, 128), 128, 1),
        ("FPNLite", (8, 10, 10, 960), 160, 1),
        ("RetinaNet50", (4, 40, 40, 512), 128, 1),
        ("RetinaNet50", (4, 80, 80, 256), 512, 2),
        ("RetinaNet50", (4, 40, 40, 512), 1024, 2),
        ("RetinaNet50", (4, 20, 20, 1024), 2048, 2),
    ]:
        block = blocks.conv_block("conv", shape[3], channels, 1, RELU, stride=stride)
        label = f"{model} {shape} to {channels}, stride {stride}"
        yield label, *block_pair(block, shape, off(pointwise, "matmul_is_faster"))


def subsampling_cases() -> Cases:
    for shape in (4, 80, 80, 256), (4, 20, 20, 1024):
        block = blocks.conv_block("conv", shape[3], 2 * shape[3], 1, RELU, stride=2)
        sliced = mock.patch.object(pointwise, "_subsampled", lambda x, n: x[:, ::n, ::n])
        yield f"RetinaNet50 {shape}, against a slice", *block_pair(block, shape, sliced)


def moments_cases() -> Cases:
    for model, shape, channels, style in [
        ("FPNLite", (8, 160, 160, 16), 96, RELU),
        ("FPNLite", (8, 40, 40, 32), 192, RELU),
        ("EfficientDet-D0", (4, 32, 32, 112), 672, SWISH),
        ("RetinaNet50", (4, 40, 40, 128), 512, RELU),
    ]:
        block = blocks.conv_block("conv", shape[3], channels, 1, style)
        label = f"{model} {shape} to {channels}"
        yield label, *block_pair(block, shape, off(pointwise, "moments_are_faster"))


def gates_cases() -> Cases:
    def squeeze(x: tf.Tensor) -> tf.Tensor:
        return tf.sigmoid(tf.reduce_sum(x, [1, 2], keepdims=True) / x.shape[1:3].num_elements())

    def plain(x: tf.Tensor, kernel: tf.Variable) -> tf.Tensor:
        return pointwise.as_matmul(x * squeeze(x), kernel, None)

    def gated(x: tf.Tensor, kernel: tf.Variable) -> tf.Tensor:
        return pointwise.gated(x, squeeze(x), kernel)

    for shape, channels in (
        ((4, 128, 128, 144), 24),
        ((4, 32, 32, 672), 112),
        ((4, 16, 16, 1152), 192),
    ):
        x, kernel = (
            tf.random.normal(shape),
            tf.Variable(tf.random.normal((1, 1, shape[3], channels))),
        )
        both = (functools.partial(function, kernel=kernel) for function in (plain, gated))
        timers = (with_gradients(function, x, variables=[kernel]) for function in both)
        yield f"EfficientDet-D0 {shape} to {channels}", *timers


def swish_cases() -> Cases:
    for shape in (4, 128, 128, 144), (4, 32, 32, 672), (4, 16, 16, 1152):
        block = blocks.depthwise_block("conv", shape[3], 3, SWISH)
        yield f"EfficientDet-D0 {shape}", *block_pair(block, shape, off(lean_swish, "is_faster"))


def focal_cases() -> Cases:
    loss = losses.SigmoidFocal(2.0, 0.25)
    for shape in (8, 12804, 4), (16, 12804, 91):
        is_positive = tf.random.uniform([*shape[:2], 1]) < 0.01
        targets = tf.where(is_positive, tf.one_hot(1, shape[2]), 0.0)
        inputs = tf.random.normal(shape, -4.6), targets, tf.ones([*shape[:2], 1])
        timers = (with_gradients(each, *inputs) for each in (loss, loss.of_sparse_targets))
        yield f"FPNLite {shape}", *timers


def random_boxes(*shape: int, side: float = 0.1) -> tf.Tensor:
    centers, sizes = tf.random.uniform([*shape, 2]), tf.random.uniform([*shape, 2], side / 2, side)
    return box_ops.from_center_size(centers, sizes)


def trimming_cases() -> Cases:
    anchors, matcher = random_boxes(12804), matching.ArgMaxMatcher(force_match=True)

    def match(truth: GroundTruth) -> matching.Matches:
        return matcher(box_ops.pairwise_iou(truth.boxes, anchors), truth.valid, truth.valid)

    truth = GroundTruth(
        random_boxes(8, 100), tf.ones([8, 100, 3]), tf.ones([8, 100]), tf.fill([8], 20)
    )
    label = "FPNLite matching, 20 boxes in 100 rows"
    yield label, traced(match, truth), traced(lambda truth: match(truth.trimmed()), truth)


def nms_cases() -> Cases:
    """The plain op does less: it neither drops empty boxes nor says which anchor a box is from."""
    suppression = nms.NonMaxSuppression(score_threshold=1e-8)

    def plain(boxes: tf.Tensor, scores: tf.Tensor) -> object:
        return tf.image.combined_non_max_suppression(boxes, scores, 100, 100, 0.6, 1e-8)

    def staged(boxes: tf.Tensor, scores: tf.Tensor) -> object:
        return suppression(boxes, scores, tf.constant([[0.0, 0, 1, 1]]))

    for model, anchors, classes in ("FPNLite", 12804, 3), ("FPNLite", 12804, 90), ("D0", 49104, 90):
        boxes = random_boxes(1, anchors, 1)
        scores = tf.sigmoid(tf.random.normal([1, anchors, classes], -4.6))
        label = f"{model}, {anchors} anchors, {classes} classes"
        yield label, traced(plain, boxes, scores), traced(staged, boxes, scores)


def peaks_cases() -> Cases:
    for classes in 3, 90:
        scores = tf.random.uniform([1, 128, 128, classes])
        plain = traced(lambda scores: tf.math.top_k(tf.reshape(scores, [1, -1]), 100), scores)
        route = traced(lambda scores: heatmaps.top_k(scores, 100), scores)
        yield f"CenterNet {scores.shape}", plain, route


def huge_pages_cases() -> Cases:
    """It comes first, while the allocator has no other large block to put the tensors in."""
    if not hasattr(mmap, "MADV_HUGEPAGE"):
        return
    shape, size = (8, 160, 160, 16), 1 << 30
    expand = blocks.conv_block("expand", 16, 96, 1, RELU)
    block = blocks.Sequential([expand, blocks.depthwise_block("depthwise", 96, 3, RELU, stride=2)])
    timer, _ = block_pair(block, shape, mock.MagicMock())

    def on_pages(advice: int) -> float:
        memory = tf.raw_ops.Empty(shape=[size // 4], dtype=tf.float32)
        start = -(-np.asarray(memoryview(memory)).ctypes.data // mmap.PAGESIZE) * mmap.PAGESIZE
        span = ctypes.c_void_p(start), ctypes.c_size_t(size - mmap.PAGESIZE)
        for each in advice, mmap.MADV_DONTNEED:  # The second gives the present pages back.
            ctypes.CDLL(None).madvise(*span, each)
        del memory
        timer()  # It takes the new pages.
        return timer()

    advices = mmap.MADV_NOHUGEPAGE, mmap.MADV_HUGEPAGE
    yield f"FPNLite {shape}, two blocks", *(functools.partial(on_pages, each) for each in advices)


ROUTES: dict[str, Callable[[], Cases]] = {
    "huge_pages": huge_pages_cases,
    "winograd": winograd_cases,
    "matmul": matmul_cases,
    "subsampling": subsampling_cases,
    "moments": moments_cases,
    "gates": gates_cases,
    "swish": swish_cases,
    "focal": focal_cases,
    "trimming": trimming_cases,
    "nms": nms_cases,
    "peaks": peaks_cases,
}


def take_turns(plain: Timer, route: Timer, seconds: float) -> list[tuple[float, float]]:
    """At least five pairs of times, and more until `seconds` of CPU time are spent."""
    plain(), route()  # The first call optimises the graph.
    pairs, end = [], time.process_time() + seconds
    while len(pairs) < 5 or time.process_time() < end:
        pairs.append((route(), plain())[::-1] if len(pairs) % 2 else (plain(), route()))
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("routes", nargs="*", default=ROUTES, help=", ".join(ROUTES))
    parser.add_argument("--seconds", type=float, default=2.5, help="of CPU time for each case")
    args = parser.parse_args()
    print(f"{'':62}{'plain, ms':>10}{'route, ms':>10}{'ratio':>7}  quartiles  pairs")
    with fixed_order.running():  # The graph optimizers of a training step.
        for name in args.routes:
            for label, plain, route in ROUTES[name]():
                pairs = take_turns(plain, route, args.seconds)
                slow, fast = (1000 * statistics.median(each) for each in zip(*pairs, strict=True))
                low, ratio, high = statistics.quantiles(first / second for first, second in pairs)
                print(
                    f"{name:12}{label:50}{slow:10.1f}{fast:10.1f}{ratio:7.2f}"
                    f"  {low:.2f}-{high:.2f}{len(pairs):7}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
