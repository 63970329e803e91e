"""Times a training step and a detection beside `transformers`, on the same folders and inputs.

    python benchmarks/transformers_speed.py TORCH_PYTHON FOLDER...

A folder is a model in that library's format, and TORCH_PYTHON has torch, timm and transformers.
Each side runs in a process of its own, in float32. A step is the loss of a batch as the folder's
config defines it, its gradients, clipping and AdamW. A detection leads from pixels to boxes.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_OBJECTS, _WARM_UPS, _RATE, _DECAY, _MOST_NORM = 7, 2, 1e-5, 1e-4, 0.1

Work = Callable[[], object]


class Data(NamedTuple):
    photo: np.ndarray  # uint8 [480, 640, 3]
    images: np.ndarray  # [B, side, side, 3], normalised
    boxes: np.ndarray  # [B, N, 4], as centre x, centre y, width and height


def drawn(batch: int, side: int) -> Data:
    random = np.random.RandomState(0)
    centers, sizes = random.uniform(0.3, 0.7, (2, batch, _OBJECTS, 2))
    return Data(
        photo=random.randint(0, 256, (480, 640, 3)).astype(np.uint8),
        images=random.uniform(0, 1, (batch, side, side, 3)).astype(np.float32),
        boxes=np.concatenate([centers, sizes / 2], axis=2).astype(np.float32),
    )


def ours(folder: str, data: Data) -> dict[str, Work]:
    import workloads  # noqa: F401  # isort: skip  # It sets TensorFlow's defaults.
    import tensorflow as tf

    from object_detection import inference
    from object_detection.builders import model_builder
    from object_detection.compat import adapters
    from object_detection.config.families import detr
    from object_detection.core.types import Batch, GroundTruth, Inputs
    from object_detection.detectors.detr.types import to_corners
    from object_detection.engine.training import step
    from object_detection.nn import optimizers

    config = detr.hub_folder.read(folder).model.config()
    detector = adapters.detector_of(model_builder.build(config.model, is_training=True))
    for variable, value in detector.read_hub_weights(f"{folder}/model.safetensors", None):
        variable.assign(value)
    count, shapes = len(data.images), tf.constant([data.images.shape[1:]] * len(data.images))
    truth = GroundTruth(
        boxes=to_corners(data.boxes),
        classes=tf.one_hot(np.ones((count, _OBJECTS), np.int32), detector.num_classes),
        weights=tf.ones([count, _OBJECTS]),
        count=tf.fill([count], _OBJECTS),
    )
    batch = Batch(Inputs(tf.constant(data.images), shapes), truth, shapes[:, :2])
    optimizer = optimizers.Adam(rules=optimizers.ParameterGroups(_DECAY))
    optimizer.create_slots(detector.trainable_variables)
    config.train_config.gradient_clipping_by_norm = _MOST_NORM
    options = step.StepOptions.from_config(config.train_config, "CPU", tf.float32)
    update = step.TrainingStep(detector, optimizer, detector.trainable_variables, options)
    update.trace(tf.data.Dataset.from_tensors(batch).element_spec)
    model = inference.load(folder)
    return {
        "step": lambda: update([batch], 0, tf.constant(_RATE)),
        "detection": lambda: model.detect(data.photo),
    }


def theirs(folder: str, data: Data) -> dict[str, Work]:
    import torch
    import transformers

    model = transformers.AutoModelForObjectDetection.from_pretrained(folder)
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    # D-FINE declares these two as constants, though loading a folder gives them gradients.
    named = model.named_parameters()
    trained = [p for key, p in named if not key.endswith((".up", ".reg_scale"))]
    optimizer = torch.optim.AdamW(trained, _RATE, weight_decay=_DECAY)
    images = torch.tensor(data.images).permute(0, 3, 1, 2).contiguous()
    classes = torch.ones(_OBJECTS, dtype=torch.long)
    labels = [{"class_labels": classes, "boxes": torch.tensor(boxes)} for boxes in data.boxes]

    def train() -> None:
        optimizer.zero_grad()
        model.train()(images, labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, _MOST_NORM)
        optimizer.step()

    @torch.inference_mode()
    def detect() -> object:
        if model.training:
            model.eval()
        outputs = model(**processor(data.photo, return_tensors="pt"))
        return processor.post_process_object_detection(outputs, 0.5, [data.photo.shape[:2]])

    return {"step": train, "detection": detect}


def timed(work: Work, repeats: int) -> dict[str, float]:
    """The medians, in seconds."""
    rows = []
    for _ in range(_WARM_UPS + repeats):
        start = time.perf_counter(), time.process_time()
        work()
        rows.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, cpu = map(statistics.median, zip(*rows[_WARM_UPS:], strict=True))
    return {"wall": wall, "cpu": cpu}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("torch_python")
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--side", type=int, default=384, help="of the images of a training step")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--only", choices=["ours", "theirs"], help="print one side's times as JSON")
    args = parser.parse_args()
    if args.only:
        make, data = {"ours": ours, "theirs": theirs}[args.only], drawn(args.batch, args.side)
        for folder in args.folders:
            works = make(folder, data)
            print(json.dumps({name: timed(work, args.repeats) for name, work in works.items()}))
        return

    def side(python: str, name: str) -> list[dict[str, dict[str, float]]]:
        command = [python, __file__, *sys.argv[1:], "--only", name]
        quiet = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=quiet).stdout
        return [json.loads(line) for line in output.splitlines()]

    sides = side(sys.executable, "ours"), side(args.torch_python, "theirs")
    for folder, here, there in zip(args.folders, *sides, strict=True):
        for work in here:
            figures = (
                f"{clock} {here[work][clock]:.3f} s here and {there[work][clock]:.3f} s there,"
                f" {there[work][clock] / here[work][clock]:.2f}x"
                for clock in ("wall", "cpu")
            )
            print(f"{folder}, {work}: {'; '.join(figures)}")


if __name__ == "__main__":
    main()
