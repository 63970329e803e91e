"""What this installation can use, and what it cannot. No connection is made."""

from __future__ import annotations

import platform
from typing import TypedDict

import tensorflow as tf

import object_detection
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.engine import hardware, run_folder
from object_detection.engine.hardware import Obstacle
from object_detection.engine.training import memory

_BUCKETS = ("gs://", "s3://")
_PACKAGES = ("tf_keras", "keras", "numpy", "protobuf", "tensorboard", "ai-edge-litert")


class Device(TypedDict):
    name: str
    model: str
    memory: int | None  # In bytes.


def versions() -> dict[str, str | None]:
    return {
        "object_detection": object_detection.__version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "tensorflow": tf.__version__,
        **{package: hardware.version_of(package) for package in _PACKAGES},
    }


def devices() -> list[Device]:
    """Each CPU and GPU that TensorFlow uses."""
    found: list[Device] = [
        {"name": f"CPU:{index}", "model": platform.machine(), "memory": memory.of_machine()}
        for index, _ in enumerate(tf.config.list_logical_devices("CPU"))
    ]
    if cards := hardware.gpus():
        sizes = hardware.device_memory("GPU")
        # Virtual GPUs outnumber the cards.
        models = list(map(str, cards)) if len(cards) == len(sizes) else ["virtual"] * len(sizes)
        for index, (model, size) in enumerate(zip(models, sizes, strict=True)):
            found.append({"name": f"GPU:{index}", "model": model, "memory": size})
    return found


def obstacles(model_dir: str) -> list[Obstacle]:
    found = [
        hardware.unused_gpu(),
        _mismatched_keras(),
        _of_model_dir(model_dir),
        *(_of_url(url, is_fault=False) for url in _BUCKETS if not model_dir.startswith(url)),
        hardware.missing_tpu_build(),
    ]
    return [obstacle for obstacle in found if obstacle]


def _mismatched_keras() -> Obstacle | None:
    release, keras = ".".join(tf.__version__.split(".")[:2]), hardware.version_of("tf_keras")
    if keras is None or keras.startswith(f"{release}."):
        return None
    return Obstacle(
        f"tf_keras {keras} is not made for TensorFlow {tf.__version__}.",
        f'Run `pip install "tf_keras=={release}.*"`.',
    )


def _of_url(url: str, *, is_fault: bool) -> Obstacle | None:
    try:
        files.require_file_system(url)
    except InputError as error:
        return Obstacle(error.problem, error.fix, is_fault)
    return None


def _of_model_dir(path: str) -> Obstacle | None:
    if files.is_url(path):
        return _of_url(path, is_fault=True)
    try:
        if run_folder.has_locks(path):
            return None
    except OSError as error:
        return Obstacle(
            f"A run cannot be written to {path}: {error.strerror}.",
            "Use a model_dir that you can write to.",
            is_fault=path != ".",  # The current folder is only a guess at where runs will go.
        )
    return Obstacle(
        f"The file system of {path} has no locks, so a second trainer cannot be kept out of a run.",
        "Start one trainer at a time there, or use a model_dir on a local disk.",
        is_fault=False,
    )
