"""Compares the latency of two SavedModels, such as two releases' exports of one checkpoint.

    python benchmarks/saved_model_latency.py before/saved_model after/saved_model [--image FILE]

They take turns in one process. A ratio above 1 means that the second is faster, and its quartiles
show the noise.
"""

from __future__ import annotations

import argparse
import statistics
import time

import workloads  # isort: skip  # It sets TensorFlow's defaults.
import numpy as np
import tensorflow as tf
from PIL import Image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs=2)
    parser.add_argument("--image", help="otherwise noise")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--pairs", type=int, default=100)
    args = parser.parse_args()
    if args.image:
        pixels = np.array(Image.open(args.image).convert("RGB"))
    else:
        pixels = np.random.default_rng(0).integers(0, 256, (*workloads.PHOTO, 3), np.uint8)
    images = tf.constant(np.stack([pixels] * args.batch))
    models = [tf.saved_model.load(folder) for folder in args.folders]

    first, second = (model(images) for model in models)  # This call optimises the graph.
    for key in "detection_scores", "detection_boxes", "detection_classes":
        print(f"{key} differ by at most {np.abs(first[key] - second[key]).max():.2g}")

    times: list[list[float]] = [[], []]
    for pair in range(args.pairs):
        for which in pair % 2, 1 - pair % 2:
            started = time.perf_counter()
            models[which](images)
            times[which].append(time.perf_counter() - started)
    for folder, seconds in zip(args.folders, times, strict=True):
        print(f"{1000 * statistics.median(seconds):8.1f} ms  {folder}")
    low, ratio, high = statistics.quantiles(a / b for a, b in zip(*times, strict=True))
    print(f"ratio {ratio:.2f}, quartiles {low:.2f}-{high:.2f}")


if __name__ == "__main__":
    main()
