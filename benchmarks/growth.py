"""Measures time and peak memory at ten times the classes, boxes and evaluation images. Needs Linux.

    python benchmarks/growth.py [classes] [boxes] [images]

Each figure comes from a process of its own.
"""

from __future__ import annotations

import argparse
import concurrent.futures
import dataclasses
import multiprocessing
import resource
import shutil
import statistics
import tempfile
import time
import timeit
from typing import Any

from object_detection.cli import startup

DRAWN_IMAGES = 500


def training(folder: str, **changes: Any) -> dict[str, float]:
    """FPNLite's step on 8 images, and its detections for one."""
    import tensorflow as tf
    import workloads

    workload = dataclasses.replace(workloads.WORKLOADS["fpnlite"], **changes)
    run = workloads.Training(workload.pipeline(folder))
    inputs = tf.nest.map_structure(lambda rows: rows[:1], run.batches.next()[0].inputs)
    detect = tf.function(
        lambda inputs: run.detector.detect(run.detector.predict(inputs), inputs.true_shapes),
        autograph=False,
    )
    steps = timeit.repeat(lambda: run.update(run.batches.next(), 0, run.rate), number=1, repeat=11)
    calls = timeit.repeat(lambda: detect(inputs), number=1, repeat=31)
    return {"step, s": statistics.median(steps), "detect, ms": 1e3 * statistics.median(calls)}


def classes(count: int, folder: str) -> dict[str, float]:
    return training(folder, classes=count)


def boxes(count: int, folder: str) -> dict[str, float]:
    return training(folder, objects=count)


def images(count: int, folder: str) -> dict[str, float]:
    """Scores the boxes and masks of a tiny Mask R-CNN, which finds up to 100 objects an image."""
    from object_detection import testing
    from object_detection.builders import model_builder
    from object_detection.compat import adapters
    from object_detection.engine.evaluation.evaluator import Evaluator

    drawn = min(count, DRAWN_IMAGES)
    pipeline = testing.tiny_pipeline(
        folder, "mask_rcnn", train_images=1, val_images=drawn, size=(240, 320), max_objects=14
    )
    pipeline.eval_config.metrics_set.append("coco_mask_metrics")
    rcnn = pipeline.model.faster_rcnn
    limits = rcnn.second_stage_post_processing.batch_non_max_suppression
    rcnn.first_stage_max_proposals = 100
    limits.max_detections_per_class = limits.max_total_detections = 100
    paths = pipeline.eval_input_reader[0].tf_record_input_reader.input_path
    paths.extend([shutil.copy(paths[0], f"{paths[0]}-{n}") for n in range(1, count // drawn)])
    evaluator = Evaluator(
        adapters.detector_of(model_builder.build(pipeline.model, False)), pipeline
    )
    evaluator.warm_up()
    seen, started = [], time.perf_counter()
    evaluator.evaluate(lambda image, *_: seen.append(len(image.found.masks)))
    seconds = time.perf_counter() - started
    return {"images": len(seen), "masks": sum(seen), "evaluation, s": seconds}


CASES = {"classes": (classes, 9), "boxes": (boxes, 10), "images": (images, 500)}


def measure(case: str, count: int) -> dict[str, float]:
    startup.prepare_tensorflow(quiet=True)
    with tempfile.TemporaryDirectory() as folder:
        figures = CASES[case][0](count, folder)
    return figures | {"peak, GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}


def in_new_process(case: str, count: int) -> dict[str, float]:
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, case, count).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    for case in parser.parse_args().cases:
        count = CASES[case][1]
        few, many = in_new_process(case, count), in_new_process(case, 10 * count)
        print(f"{case:18}{count:12}{10 * count:12}")
        for title, low in few.items():
            print(
                f"  {title:16}{low:12.2f}{many[title]:12.2f}{many[title] / low:8.2f}x", flush=True
            )


if __name__ == "__main__":
    main()
