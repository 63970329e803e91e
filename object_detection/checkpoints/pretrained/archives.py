"""Unpacks a model's archive: a folder with `pipeline.config` and `checkpoint/`, as a .tar.gz."""

from __future__ import annotations

import gzip
import re
import tarfile
import zlib
from pathlib import Path
from typing import IO

from object_detection.core.errors import InputError, InputOSError

CONFIG, CHECKPOINT, LABEL_MAP = "pipeline.config", "checkpoint", "label_map.pbtxt"
MAX_BYTES = 8 * 2**30  # Packed or unpacked.
MAX_FILES = 10_000

# The rest, above all the SavedModel, is a second copy of the weights.
_NEEDED = re.compile(
    r"(?:\./)?(?:[^/]+/)?(pipeline\.config|label_map\.pbtxt"
    r"|checkpoint/(?:checkpoint|\w[\w.-]*\.(?:index|data-\d+-of-\d+)))"
)
_AGAIN = "Download it again."


def is_archive(path: str) -> bool:
    """By the name alone."""
    return path.lower().endswith((".tar.gz", ".tgz"))


def holds_model(folder: Path) -> bool:
    parts = ("*.index", "*.data-*")
    return (folder / CONFIG).is_file() and all(any((folder / CHECKPOINT).glob(p)) for p in parts)


def unpack(file: IO[bytes], folder: Path, place: str) -> None:
    """Writes the config, the checkpoint and any label map straight into the empty `folder`."""
    if not hasattr(tarfile, "data_filter"):
        problem = "This release of Python cannot unpack archives safely."
        raise InputError(problem, place=place, fix="Install its latest patch release.")
    try:
        with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            _extract(archive, folder, place)
            stream.read(2**20)  # The checksum comes after the last file and its padding.
    except tarfile.FilterError as error:
        problem = f"It is not safe to unpack: {error}."
        raise InputError(problem, place=place, fix="Get it from a source that you trust.") from None
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        problem = f"It is not a whole .tar.gz archive: {error}."
        raise InputOSError(problem, place=place, fix=_AGAIN) from None
    if not holds_model(folder):
        raise InputOSError(
            f"It holds no model: that is a {CONFIG} beside {CHECKPOINT}/ckpt-0.index and its data.",
            place=place,
            fix="Use an archive of the TF2 Model Zoo. Those of TensorFlow 1 are not supported.",
        )


def _extract(archive: tarfile.TarFile, folder: Path, place: str) -> None:
    size = 0
    for count, member in enumerate(archive, 1):
        size += member.size
        if count > MAX_FILES or size > MAX_BYTES:
            limits = f"{MAX_FILES:,} files and {MAX_BYTES / 2**30:g} GB"
            problem = f"It unpacks to more than a model's limits of {limits}."
            raise InputError(problem, place=place, fix="Check that it is the right file.")
        tarfile.data_filter(member, str(folder))  # One unsafe entry discredits the others.
        if member.isfile() and (needed := _NEEDED.fullmatch(member.name)):
            if (folder / needed[1]).exists():
                problem = f"It holds more than one {needed[1]}."
                raise InputError(problem, place=place, fix="Unpack it, and name one folder.")
            archive.extract(member.replace(name=needed[1], deep=False), folder, filter="data")
