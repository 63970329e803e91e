"""Keeps the archives of the TF2 Model Zoo, unpacked, in a cache. Each is downloaded once."""

from __future__ import annotations

import contextlib
import hashlib
import http.client
import json
import os
import shutil
import tempfile
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import filelock

from object_detection.checkpoints.pretrained import archives
from object_detection.checkpoints.pretrained.origin import Origin, UnavailableError
from object_detection.config.published import ARCHIVE_SUFFIX, Weights
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.log import logger
from object_detection.core.progress import progress

MIRROR_VARIABLE, CACHE_VARIABLE = "OBJECT_DETECTION_ZOO_URL", "OBJECT_DETECTION_CACHE"

# The zoo's page links to download.tensorflow.org, whose certificate is for this host.
_URL = "https://storage.googleapis.com/download.tensorflow.org/models/object_detection/tf2"
_TIMEOUT_SECONDS = 30
_MB = 10**6
_ORIGIN = "origin.json"

# Yields an archive's address, and its open file.
_Open = Callable[[], contextlib.AbstractContextManager[tuple[str, IO[bytes]]]]


def cache_folder() -> Path:
    general = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    own = os.environ.get(CACHE_VARIABLE) or os.path.join(general, "object_detection")
    return Path(own).expanduser().absolute() / "zoo"


def urls(weights: Weights, mirror: str) -> list[str]:
    """Where to look for an archive, in turn. A mirror needs no dated folders."""
    root = mirror.rstrip("/") or _URL
    dated = f"{root}/{weights.revision}/{weights.address}"
    return [dated, f"{root}/{weights.address}"] if mirror else [dated]


def fetch(weights: Weights, download: bool = True) -> tuple[Path, Origin]:
    """The folder of a published model, and what it was unpacked from."""
    folder = cache_folder() / weights.address.removesuffix(ARCHIVE_SUFFIX)
    if origin := _origin_of(folder):
        return folder, origin
    absent = f"{weights.address} is not in the cache"
    if not download:
        raise UnavailableError(f"{absent}.")
    try:
        return folder, _fill(folder, lambda: _downloaded(weights))
    except InputError as error:
        raise UnavailableError(
            f"{absent}, and the download failed: {error.place}: {error.problem}",
            fix=f"Check the connection and {cache_folder()}, or name a mirror in {MIRROR_VARIABLE}."
            " You can also copy the archive to this machine, and give its path.",
        ) from error


def unpacked(path: str) -> tuple[Path, Origin]:
    """The same for an archive on disk. It is unpacked again if it changes."""
    path, stat = os.path.abspath(path), os.stat(path)
    key = hashlib.sha256(os.fsencode(f"{path} {stat.st_size} {stat.st_mtime_ns}")).hexdigest()
    folder = cache_folder() / f"unpacked-{key[:16]}"

    @contextlib.contextmanager
    def opened() -> Iterator[tuple[str, IO[bytes]]]:
        with open(path, "rb") as file:
            yield path, file

    return folder, _origin_of(folder) or _fill(folder, opened)


def _origin_of(folder: Path) -> Origin | None:
    """None unless the folder is whole."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        if archives.holds_model(folder):
            if _is_a_users(folder):
                return Origin(str(folder))
            return Origin(**json.loads((folder / _ORIGIN).read_bytes()))
    return None


def _is_a_users(folder: Path) -> bool:
    """Someone may unpack an archive there by hand. Our own folders say where they came from."""
    return not (folder / _ORIGIN).exists() and any(path.is_file() for path in folder.rglob("*"))


def _fill(folder: Path, open_archive: _Open) -> Origin:
    """The folder appears whole or not at all."""
    try:
        with _locked(folder):
            # Another process may have filled it while this one waited.
            return _origin_of(folder) or _replace(folder, open_archive)
    except InputError:
        raise
    except OSError as error:
        raise InputOSError(
            f"The model cannot be unpacked: {error.strerror or error}.",
            place=str(error.filename or folder),
            fix=f"Check the permissions and the disk. {CACHE_VARIABLE} names another cache.",
        ) from error


def _replace(folder: Path, open_archive: _Open) -> Origin:
    if _is_a_users(folder):
        problem = "This folder is in the way, and holds no whole model. Move or delete it."
        raise InputOSError(problem, place=str(folder))
    draft = folder.with_name(f".unfinished-{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)  # A process that was killed may have left it.
    try:
        with open_archive() as (address, file):
            origin = Origin(address, f"sha256:{_hash(file)}")
            draft.mkdir()
            archives.unpack(file, draft, address)
        (draft / _ORIGIN).write_text(json.dumps(origin._asdict()) + "\n")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return origin


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder.with_name(f".{folder.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        logger.info("Waiting for another process, which is fetching %s.", folder.name)
        lock.acquire()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows deletes the file only on release.
            os.remove(lock.lock_file)
        lock.release()


def _hash(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(_MB):
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


@contextlib.contextmanager
def _downloaded(weights: Weights) -> Iterator[tuple[str, IO[bytes]]]:
    """The file has no name, so not even a killed process leaves it behind."""
    choices = urls(weights, os.environ.get(MIRROR_VARIABLE, ""))
    with tempfile.TemporaryFile(dir=cache_folder()) as file:
        for url in choices:
            try:
                _download(url, file)
                break
            except InputError:
                raise
            except urllib.error.HTTPError as error:
                if url == choices[-1]:
                    raise InputOSError(f"The server answers {error.code}.", place=url) from error
            except urllib.error.URLError as error:
                problem = f"It cannot be reached, so this machine may be offline ({error.reason})."
                raise InputOSError(problem, place=url) from error
            except (OSError, ValueError, http.client.HTTPException) as error:
                raise InputOSError(f"{error}.", place=url) from error
        yield url, file


def _download(url: str, file: IO[bytes]) -> None:
    with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        if url.startswith("https:") and not response.url.startswith("https:"):
            raise InputError(f"It leads to {response.url}, which is not encrypted.", place=url)
        size = int(response.headers.get("Content-Length") or 0)
        megabytes = -(-size // _MB)
        logger.info("Downloading %s%s.", url, f" ({megabytes:,} MB)" if size else "")
        with progress("Megabytes", megabytes or None) as advance:
            while chunk := response.read(_MB):
                file.write(chunk)
                advance()
                if max(file.tell(), size) > archives.MAX_BYTES:
                    raise InputError("It is too large to be a model.", place=url)
    if file.tell() < size:
        raise InputOSError(f"It was cut off after {file.tell():,} of {size:,} bytes.", place=url)
