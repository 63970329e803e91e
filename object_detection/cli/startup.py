"""What the command and the scripts do before TensorFlow loads. Nothing here imports it early."""

from __future__ import annotations

import contextlib
import gc
import importlib.metadata
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from absl import flags

import object_detection
from object_detection.cli import decoder_filter
from object_detection.core.errors import InputError
from object_detection.core.log import logger

OLDEST_TENSORFLOW, NEWEST_TENSORFLOW = (2, 20), (2, 22)
# From this release on, a CPU without AVX-512 convolves a batch of one image with oneDNN's reference
# code, which takes hundreds of times as long.
_FIRST_THAT_NEEDS_AVX512 = (2, 22)
_CPU_INFO = Path("/proc/cpuinfo")


def prepare_tensorflow(quiet: bool) -> None:
    """Chooses the defaults that TensorFlow reads when it is imported. The user's settings win."""
    if os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1" if onednn_is_fast() else "0") == "0":
        # Keep freed memory, as oneDNN does. New pages for a large tensor cost as much as its op.
        os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
        os.environ.setdefault("TF_CPU_BFC_MEM_LIMIT_IN_MB", str(1 << 22))  # Or it stops at 64 GB.
    # It would take all of a GPU's memory, and leave none for an evaluation beside training.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if quiet:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        decoder_filter.start()
        os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
        warnings.filterwarnings("ignore", "ai-edge-litert support for Python", FutureWarning)
        for name in ("tensorflow", "absl"):
            logging.getLogger(name).addFilter(_is_not_library_chatter)


def prepare_tensorflow_if_unloaded() -> None:
    """For a call from a user's own program, whose logs and whose TensorFlow stay as they are."""
    if "tensorflow" not in sys.modules:
        prepare_tensorflow(quiet=False)


def start_tensorflow() -> None:
    prepare_tensorflow_if_unloaded()
    load_tensorflow()


def onednn_is_fast() -> bool:
    """Left alone, TensorFlow turns it off on some CPUs where it makes a step twice as fast."""
    with contextlib.suppress(OSError):
        if b"avx512bw" in _CPU_INFO.read_bytes():
            return True
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return _release(importlib.metadata.version("tensorflow")) < _FIRST_THAT_NEEDS_AVX512
    return False


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


def _is_not_library_chatter(record: logging.LogRecord) -> bool:
    ours = Path(record.pathname).is_relative_to(Path(object_detection.__file__).parent)
    return ours or record.levelno >= logging.ERROR


def load_tensorflow() -> None:
    """Says why the next seconds pass, imports TensorFlow, and refuses an unsupported one."""
    logger.info("Loading TensorFlow.")
    supported = "{}.{} to {}.{}".format(*OLDEST_TENSORFLOW, *NEWEST_TENSORFLOW)
    try:
        with _sparing_the_collector():
            import tensorflow as tf
    except ModuleNotFoundError as error:
        if error.name != "tensorflow":
            raise
        raise InputError(f"TensorFlow is not installed: install one from {supported}.") from None
    if not OLDEST_TENSORFLOW <= _release(tf.__version__) <= NEWEST_TENSORFLOW:
        raise InputError(
            f"TensorFlow {tf.__version__} is not supported: install one from {supported}."
        )


@contextlib.contextmanager
def _sparing_the_collector() -> Iterator[None]:
    """TensorFlow's modules are never garbage, and searching them takes seconds, most at exit."""
    if "tensorflow" in sys.modules or not gc.isenabled():  # The process is someone else's.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def parse_known_flags(arguments: list[str]) -> list[str]:
    """A `flags_parser` for `absl.app.run` that hands unknown flags on, as tutorials pass some."""
    try:
        return flags.FLAGS(arguments, known_only=True)
    except flags.Error as error:
        print(f"Error: {error}\n  Fix: --help lists the flags.", file=sys.stderr)
        sys.exit(2)


def require_flags(*names: str) -> None:
    if missing := [f"--{name}" for name in names if not flags.FLAGS[name].value]:
        raise InputError(f"Give {' and '.join(missing)}.", fix="--help lists the flags.")
