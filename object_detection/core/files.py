"""Reading and writing the files that users name: local paths, or URLs such as gs://."""

from __future__ import annotations

import contextlib
import functools
import glob as local_glob
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from types import ModuleType

import charset_normalizer

from object_detection.core.errors import InputError, InputOSError
from object_detection.core.log import logger

PathLike = str | os.PathLike[str]

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
# Unicode, and Windows' Western, Cyrillic, Japanese and Chinese code pages. These files hold too
# few words to tell more apart: with cp1250 on the list, half of all Western samples were misread.
# Listing "ascii" makes the library skip cp1252 in places, and copy a large file once more.
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_CODE_PAGES = ["cp1252", "cp1251", "cp932", "gb18030"]

_COPY = "Copy the files to this machine"
_PLUGIN = (
    "or mount the storage, and give the local path. A script of your own can instead `import"
    " tensorflow_io` first, if that package has a release for your TensorFlow."
)
_WITHOUT_FILE_SYSTEM = {
    "gs": 'Run `pip install "tensorflow[gcs-filesystem]"`, or copy the files to this machine with'
    " `gcloud storage cp -r` and give the local path.",
    "s3": f"{_COPY} with `aws s3 sync`, {_PLUGIN}",
    "az": f"{_COPY} with `azcopy`, {_PLUGIN}",
    "hdfs": f"{_COPY} with `hdfs dfs -get`, {_PLUGIN}",
    **dict.fromkeys(("http", "https"), "Download the file, and give its local path."),
}


class MissingFileError(InputOSError, FileNotFoundError):
    pass


def is_url(path: PathLike) -> bool:
    return bool(_URL.match(os.fspath(path)))


def native(path: PathLike) -> str:
    """The path as this system spells it: `~` is expanded, and Windows backslashes separate."""
    path = os.fspath(path)
    if is_url(path) or os.path.lexists(path):
        return path
    return os.path.expanduser(path.replace("\\", os.sep))


def require_file_system(path: PathLike) -> None:
    """Raises for a URL of a kind that TensorFlow cannot open. No connection is made."""
    if not is_url(path):
        return
    import tensorflow as tf

    scheme = os.fspath(path).partition("://")[0]
    if scheme not in tf.io.gfile.get_registered_schemes():
        raise InputOSError(
            f"TensorFlow {tf.__version__} as installed has no file system for {scheme}://.",
            place=os.fspath(path),
            fix=_WITHOUT_FILE_SYSTEM.get(scheme, f"{_COPY}, and give the local path."),
        )


def exists(path: PathLike) -> bool:
    if not is_url(path):
        return os.path.exists(native(path))
    with remote(path) as gfile:
        return gfile.exists(path)


def is_folder(path: PathLike) -> bool:
    if not is_url(path):
        return os.path.isdir(native(path))
    with remote(path) as gfile:
        return gfile.isdir(path)


def is_file(path: PathLike) -> bool:
    return exists(path) and not is_folder(path)


def glob(pattern: PathLike) -> list[str]:
    """The sorted matches, in `native` spelling. A real name with `[` in it matches itself."""
    pattern = native(pattern)
    if is_url(pattern):
        with remote(pattern) as gfile:
            return sorted(gfile.glob(pattern))
    if os.path.exists(pattern):
        return [pattern]
    return sorted(local_glob.glob(pattern) or local_glob.glob(pattern.replace("[", "[[]")))


def read_bytes(path: PathLike, max_bytes: int | None = None) -> bytes:
    if is_url(path):
        with remote(path) as gfile, gfile.GFile(path, "rb") as remote_file:
            _require_within(max_bytes, remote_file.size(), path)
            return remote_file.read()
    with _explaining(path, "read"), open(native(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        _require_within(max_bytes, size, path)
        # A pipe or a device has no size, and may have no end.
        data = file.read(-1 if size or max_bytes is None else max_bytes + 1)
    _require_within(max_bytes, len(data), path)
    return data


def _require_within(max_bytes: int | None, size: int, path: PathLike) -> None:
    if max_bytes is not None and size > max_bytes:
        raise InputError(
            f"The file is larger than the limit of {max_bytes / 2**20:g} MB for its kind.",
            place=os.fspath(path),
            fix="Check that the path names the right file.",
        )


def read_text(path: PathLike, max_bytes: int | None = None) -> str:
    return decode_text(read_bytes(path, max_bytes), place=os.fspath(path))


def decode_text(data: bytes, place: str = "") -> str:
    """The text in `data`, whichever way it was saved, without a byte-order mark."""
    fits = charset_normalizer.from_bytes(data, cp_isolation=_UNICODE + _CODE_PAGES, threshold=3)
    # The library ranks by how much a reading looks like prose, which class names do not.
    texts = [fit for fit in fits if fit.chaos < 0.9 or fit.encoding == "utf_8" or fit.bom]
    best = min(texts, key=lambda fit: fit.encoding != "utf_8", default=None)
    if best is None:
        raise InputError(
            "This is not a text file.",
            place=place,
            fix="Check that the path names the right file, and save it as UTF-8.",
        )
    if best.encoding in _CODE_PAGES:
        _note_code_page(os.path.dirname(place) or ".", best.encoding)
    return str(best)


@functools.cache
def _note_code_page(folder: str, encoding: str) -> None:
    """Cached so that a folder of annotation files gets one note."""
    note = "Text in %s is not UTF-8, and was read as %s. If a name looks wrong, save it as UTF-8."
    logger.info(note, os.path.join(folder, ""), encoding)


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: PathLike, content: bytes) -> None:
    """Creates the folder too. A failure leaves any earlier file as it was."""
    if is_url(path):
        with remote(path) as gfile:
            gfile.makedirs(os.path.dirname(path))
            with gfile.GFile(path, "wb") as remote_file:
                remote_file.write(content)
        return
    target = os.path.realpath(native(path))
    draft = f"{target}.{uuid.uuid4().hex[:8]}.tmp"
    with _explaining(path, "written"):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        try:
            with open(draft, "wb") as file:
                file.write(content)
            if os.path.isfile(target):
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)


def is_darknet_weights(path: PathLike) -> bool:
    """By the name alone, such as yolov3.weights or darknet53.conv.74."""
    return bool(re.search(r"\.(weights|backup|conv\.\d+)$", os.fspath(path), re.IGNORECASE))


def missing(path: PathLike) -> MissingFileError:
    """The error for a path that does not exist, shown as it was typed."""
    path = os.fspath(path)
    if not path:
        return MissingFileError("The path is empty.", fix="Give the file's path.")
    fix = "Correct the path."
    if "PATH_TO_BE_CONFIGURED" in path:
        fix = "Replace PATH_TO_BE_CONFIGURED with the real path."
    elif not is_url(path) and not os.path.isabs(native(path)):
        fix += f" Relative paths start from the working directory, {os.getcwd()}."
    return MissingFileError("There is no such file.", place=path, fix=fix)


@contextlib.contextmanager
def _explaining(path: PathLike, verb: str) -> Iterator[None]:
    place = os.fspath(path)
    if "\0" in place:
        raise InputOSError("A path cannot hold a NUL character.", place=repr(place))
    try:
        yield
    except OSError as error:
        if is_folder(path):
            problem, fix = "This is a folder, not a file.", "Name the file itself."
        elif verb == "read" and isinstance(error, (FileNotFoundError, NotADirectoryError)):
            raise missing(path) from None
        else:
            problem = f"The file cannot be {verb}: {error.strerror}."
            fix = "Check the path, its permissions and the disk."
        raise InputOSError(problem, place=place, fix=fix) from None


@contextlib.contextmanager
def remote(url: PathLike) -> Iterator[ModuleType]:
    """Yields `tf.io.gfile`, and explains its errors about `url`."""
    import tensorflow as tf

    require_file_system(url)
    try:
        yield tf.io.gfile
    except tf.errors.NotFoundError:
        raise missing(url) from None
    except tf.errors.OpError as error:
        raise InputOSError(
            error.message, place=os.fspath(url), fix="Check the address and your access to it."
        ) from None
