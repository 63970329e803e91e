"""The machine's accelerators, and why TensorFlow leaves one unused."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import pathlib
import re
import subprocess
import sys
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.log import logger

_OLDEST_DRIVER = 525  # For CUDA 12, which all supported releases of TensorFlow are built with.
_PCI_DEVICES = pathlib.Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CONTROLLER = "0x10de", "0x03"


class Obstacle(NamedTuple):
    """A problem with the installation or the machine, and its fix."""

    problem: str
    fix: str
    is_fault: bool = True  # Otherwise it may be on purpose, or of no concern to this user.

    def __str__(self) -> str:
        return f"{self.problem}\n  Fix: {self.fix}"


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int] | None  # NVIDIA's compute capability.

    def __str__(self) -> str:
        if self.capability is None:
            return self.name
        return "{}, compute capability {}.{}".format(self.name, *self.capability)


def gpus() -> list[Gpu]:
    """The cards that TensorFlow uses."""
    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return [Gpu(d.get("device_name", "GPU"), d.get("compute_capability")) for d in details]


def device_memory(kind: str) -> list[int]:
    """The bytes that TensorFlow may take on each device of `kind`: what was free at its start."""
    tf.config.list_logical_devices()  # Starts them with the user's settings, not the session's.
    with tf.compat.v1.Session(graph=tf.Graph()) as session:  # Nothing newer tells the limit.
        return [d.memory_limit_bytes for d in session.list_devices() if d.device_type == kind]


@functools.cache
def warn_once_of_unused_gpu() -> None:
    if obstacle := unused_gpu():
        logger.warning("%s", obstacle)


def unused_gpu() -> Obstacle | None:
    """Why TensorFlow finds no GPU, on a machine that has one of NVIDIA's."""
    if tf.config.list_physical_devices("GPU"):
        return None
    cards, driver_error = _ask_the_driver()
    if not cards and not _has_card_on_bus():
        return None
    cause = _cause(cards, driver_error)
    card = cards[0].name if cards else "NVIDIA GPU"
    return cause._replace(problem=f"TensorFlow does not use this machine's {card}: {cause.problem}")


class _Card(NamedTuple):
    name: str
    driver: int


def _ask_the_driver() -> tuple[list[_Card], str]:
    """The cards that NVIDIA's driver lists, or else what is wrong with it."""
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, errors="replace", timeout=20)
    except OSError:
        return [], "nvidia-smi is not installed"
    except subprocess.TimeoutExpired:
        return [], "nvidia-smi does not answer"
    rows = re.findall(r"^(.+), (\d+)\.[\d.]+\s*$", answer.stdout, re.MULTILINE)
    first_line = (answer.stdout + answer.stderr).strip().partition("\n")[0]
    return [_Card(name, int(driver)) for name, driver in rows], f'nvidia-smi says "{first_line}"'


def _has_card_on_bus() -> bool:
    """Linux lists a card here even without its driver."""
    try:
        return any(
            vendor.read_text().strip() == _NVIDIA
            and vendor.with_name("class").read_text().startswith(_DISPLAY_CONTROLLER)
            for vendor in _PCI_DEVICES.glob("*/vendor")
        )
    except OSError:
        return False


def _cause(cards: list[_Card], driver_error: str) -> Obstacle:
    """The first that applies, in the order in which they have to be removed."""
    install = f'`pip install "tensorflow[and-cuda]=={tf.__version__}"`'
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    first = (visible or "").partition(",")[0].strip()  # CUDA stops at an entry that is no card.
    if visible is not None and first in ("", "-1"):
        return Obstacle(
            f'CUDA_VISIBLE_DEVICES is "{visible}", which hides every GPU.',
            "Unset it, unless you want the CPU.",
            is_fault=False,
        )
    if sys.platform == "win32":
        return Obstacle(
            "it has no GPU support on Windows itself.",
            f"Work in WSL 2, and run {install} there.",
        )
    if not cards:
        return Obstacle(
            f"NVIDIA's driver is missing or does not work ({driver_error}).",
            f"Install driver {_OLDEST_DRIVER} or newer, and restart the machine. Start a Docker"
            " container with `--gpus all`.",
        )
    if cards[0].driver < _OLDEST_DRIVER:
        return Obstacle(
            f"NVIDIA's driver {cards[0].driver} is too old for CUDA 12.",
            f"Install driver {_OLDEST_DRIVER} or newer, and restart the machine.",
        )
    if not tf.test.is_built_with_cuda():
        return Obstacle(
            "this build of it has no CUDA.",
            f"On x86-64 Linux, run `pip uninstall tensorflow-cpu tensorflow`, then {install}.",
        )
    is_number = first and not first.startswith(("GPU-", "MIG-"))
    if is_number and first not in map(str, range(len(cards))):
        return Obstacle(
            f'CUDA_VISIBLE_DEVICES is "{visible}", and there is no GPU {first}.',
            "Unset it, or count the GPUs from 0.",
        )
    if missing := _missing_cuda_packages():
        return Obstacle(
            f"CUDA's libraries are not installed ({missing[0]} is one of {len(missing)}).",
            f"Run {install}.",
        )
    return Obstacle(
        "CUDA does not start, or one of its libraries does not load.",
        f"Run {install}, in case another package has changed their versions. To see what fails,"
        " run `TF_CPP_VMODULE=dso_loader=1 object-detection doctor --verbose`.",
    )


def _missing_cuda_packages() -> list[str]:
    required = importlib.metadata.requires("tensorflow") if version_of("tensorflow") else None
    names = re.findall(r"^(nvidia-[\w-]+).*and-cuda", "\n".join(required or []), re.MULTILINE)
    return [name for name in names if not version_of(name)]


def version_of(package: str) -> str | None:
    """None if the package is not installed."""
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def missing_tpu_build() -> Obstacle | None:
    if version_of("tensorflow-tpu"):
        return None
    return Obstacle(
        "This build of TensorFlow has no TPU support.",
        "On a TPU machine, install tensorflow-tpu in place of tensorflow, with the libtpu that it"
        " asks for.",
        is_fault=False,
    )
