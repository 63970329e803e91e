"""What a config is fitted to: the training data, and the machine."""

from __future__ import annotations

import dataclasses
import os

import numpy as np
import tensorflow as tf

from object_detection.config import label_map as label_maps
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data.records import examples, tfrecord
from object_detection.engine import hardware
from object_detection.engine.autoconfig.records import Records


@dataclasses.dataclass(frozen=True)
class DataFacts:
    """Of the training images. `most_objects` counts the validation images too."""

    images: int
    val_images: int
    num_classes: int
    most_objects: int
    image_size: tuple[int, int]  # The median height and width.
    object_sizes: np.ndarray  # [n, 2]: heights and widths, as shares of their image's.
    object_classes: np.ndarray  # [n]
    # [m, 2]: each validation object's turn and class. One image in n is read if n divides its turn.
    val_objects: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 2), int))

    def object_share(self, quantile: float) -> float:
        """The root of an object's share of its image's area. Classes count alike, as in mAP."""
        shares = np.sqrt(self.object_sizes.prod(axis=1))
        order = np.argsort(shares)
        _, classes, counts = np.unique(self.object_classes, return_inverse=True, return_counts=True)
        ranks = np.cumsum(1 / counts[classes][order]) / len(counts)
        return float(np.interp(quantile, ranks, shares[order]))

    def in_tiles(self, size: tuple[int, int]) -> DataFacts:
        """The facts as if each tile of `size` were an image."""
        shares = np.minimum(self.object_sizes * self.image_size / size, 1)
        return dataclasses.replace(self, image_size=size, object_sizes=shares)

    def __str__(self) -> str:
        classes = wording.counted(self.num_classes, "class")
        return f"{wording.counted(self.images, 'training image')} of {classes}"


def of_data(records: Records) -> DataFacts:
    names = label_maps.load(records.label_map, Findings())
    names.require_trainable()
    image_sizes, objects, val_objects, most = [], [], [], 0
    for split, patterns in (("train", records.train), ("val", records.val)):
        paths = filter(tfrecord.size, tfrecord.expand(patterns) if patterns else ())
        for number, path in enumerate(paths):
            for turn, record in enumerate(tfrecord.read(path), number):  # As `stream.Source` goes.
                example = examples.examine(record, None, decode=False)
                most = max(most, len(example.boxes))
                if split == "train":
                    width, height = example.annotated_size or example.header[:2]
                    image_sizes.append((height, width))
                    objects.append(_objects(example, names))
                else:
                    ids = _objects(example, names)[:, 2]
                    val_objects += [(turn, id_) for id_ in ids if id_ in names.names]
    found = np.concatenate([np.empty((0, 3)), *objects])
    if not len(found):
        raise InputError(
            "No training image has an object of a class in the label map.",
            place=records.train[0],
            fix="`object-detection check` shows what the data holds.",
        )
    height, width = map(int, np.median(image_sizes, axis=0))
    return DataFacts(
        images=len(image_sizes),
        val_images=tfrecord.count(tfrecord.expand(records.val)) if records.val else 0,
        num_classes=names.max_id,
        most_objects=most,
        image_size=(height, width),
        object_sizes=found[:, :2],
        object_classes=found[:, 2],
        val_objects=np.array(val_objects, int).reshape(-1, 2),
    )


def _objects(example: examples.Example, names: label_maps.LabelMap) -> np.ndarray:
    """[n, 3]: the height, width and class id of each object that would be trained on."""
    by_text = "".join(example.texts).strip()
    ids = [names.match(text) or 0 for text in example.texts] if by_text else example.labels
    if not ids:
        return np.empty((0, 3))
    boxes = np.clip(np.reshape(example.boxes, [-1, 4]), 0, 1)
    found = np.column_stack([np.abs(boxes[:, 2:] - boxes[:, :2]), ids])
    return found[(found > 0).all(axis=1)]


@dataclasses.dataclass(frozen=True)
class Machine:
    has_gpu: bool
    devices: int  # That share a batch.
    cores: int
    gpu_memory: int | None = None  # The bytes that are free on the smallest.

    def __str__(self) -> str:
        if self.has_gpu:
            memory = f" with {self.gpu_memory / 1e9:.0f} GB free" if self.gpu_memory else ""
            return wording.counted(self.devices, "GPU") + memory
        return wording.counted(self.cores, "CPU core")


def of_machine() -> Machine:
    gpus = tf.config.list_logical_devices("GPU")
    devices = gpus or tf.config.list_logical_devices("CPU")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    hardware.warn_once_of_unused_gpu()
    memory = min(hardware.device_memory("GPU")) if gpus else None
    return Machine(bool(gpus), len(devices), cores or 1, memory or None)
