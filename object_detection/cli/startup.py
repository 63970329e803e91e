"""What the command and the scripts do before TensorFlow loads. Nothing here imports it early."""

from __future__ import annotations

import contextlib
import gc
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


def prepare_tensorflow(quiet: bool) -> None:
    """Chooses the defaults that TensorFlow reads when it is imported. The user's settings win."""
    # TensorFlow leaves oneDNN off on some CPUs, where it makes a step up to twice as fast.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    # It would take all of a GPU's memory, and leave none for an evaluation beside training.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if quiet:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        decoder_filter.start()
        os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
        warnings.filterwarnings("ignore", "ai-edge-litert support for Python", FutureWarning)
        for name in ("tensorflow", "absl"):
            logging.getLogger(name).addFilter(_is_not_library_chatter)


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
    release = tuple(int(number) for number in re.findall(r"\d+", tf.__version__)[:2])
    if not OLDEST_TENSORFLOW <= release <= NEWEST_TENSORFLOW:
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
