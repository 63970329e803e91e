"""Which files `predict` reads, and where each one's picture goes. No TensorFlow."""

from __future__ import annotations

import collections
import contextlib
import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from object_detection.core import files, wording
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.log import logger
from object_detection.data import labels as label_formats
from object_detection.data.annotations import folders
from object_detection.inference import prelabels, video
from object_detection.outputs import Output, format_v1, ledger

RESULTS = "detections.json"

_KEPT_SUFFIXES = (".jpg", ".jpeg", ".png")
_RESULTS_START = re.compile(rb'\[\n(\n\]\n$|\{"image_id": \d+, "file_name": )')


class Item(NamedTuple):
    source: Path
    name: str  # Relative to what was named. The path as given, if two sources would share one.
    target: Path  # Within the output folder.
    address: str = ""  # Of a camera or a stream, which has no `source`.

    @property
    def is_video(self) -> bool:
        return bool(self.address) or self.source.suffix.lower() in video.SUFFIXES


class Plan(NamedTuple):
    items: list[Item]
    passed_over: list[str]  # The other files in the folders that were named.
    output: Output
    draws: bool = True
    labels: str | None = None  # The format of the pre-labels.
    root: str = ""  # The folder from which they name their images.

    def label_name(self, item: Item) -> str:
        return Path(os.path.abspath(item.source)).relative_to(self.root).as_posix()


def plan(
    sources: Sequence[str],
    out: str,
    overwrite: bool = False,
    draws: bool = True,
    labels: str | None = None,
) -> Plan:
    """Stops before any work if a source is missing, or a file would be lost."""
    folder = Path(files.native(out))
    if files.is_url(out) or (folder.exists() and not folder.is_dir()):
        raise InputOSError("This is not a local folder.", place=out, fix="Give another --out.")
    names: dict[Path, Path] = {}
    passed_over: list[str] = []
    for source in itertools.filterfalse(video.is_live, sources):
        for path, name in _files_of(source, folder, passed_over):
            names.setdefault(path, name)
    items, taken, name_counts = [], dict[str, int](), collections.Counter(names.values())
    for path, name in names.items():
        item = Item(path, (name if name_counts[name] == 1 else path).as_posix(), name)
        items.append(item._replace(target=_free_target(item, taken)))
    roots = {
        Path(os.path.abspath(path)).parents[len(name.parts) - 1] for path, name in names.items()
    }
    for address in dict.fromkeys(filter(video.is_live, sources)):
        stem = f"camera_{address}" if address.isdecimal() else "stream"
        item = Item(Path(stem), video.shown_name(address), Path(stem), address)
        items.append(item._replace(target=_free_target(item, taken)))
    identities = {_identity(item.source) for item in items if item.source.exists()}
    by_target = {folder / item.target: item for item in items if draws}
    for target in by_target:
        if target.exists() and _identity(target) in identities:
            raise _over_sources(target)
    output = Output(folder, overwrite=overwrite, recognises=_release_recogniser(folder, by_target))
    output.claim([*(item.target.as_posix() for item in by_target.values()), RESULTS])
    passed_over = [path for path in dict.fromkeys(passed_over) if Path(path) not in names]
    _name_passed_over(passed_over)
    planned = Plan(items, passed_over, output, draws, labels)
    if labels:
        planned = planned._replace(root=os.path.commonpath(roots) if roots else "")
        _claim_labels(planned, labels)
    return planned


def _claim_labels(plan: Plan, to: str) -> None:
    """Earlier pre-labels go, so that two sets never mix. Corrected ones are never deleted."""
    images = [plan.label_name(item) for item in plan.items if not item.is_video]
    if not images:
        fix = "Save the frames that you want to label as images."
        raise InputError("Labels are for images, and there is none.", place="--labels", fix=fix)
    if videos := [item.name for item in plan.items if item.is_video]:
        logger.warning("Labels are for images, so these get none: %s.", wording.listed(videos))
    inside = f"{prelabels.FOLDER}/"
    names = [inside + name for name in label_formats.WRITERS[to].files_for(images)]
    plan.output.claim([*names, prelabels.RANKING])
    earlier = [name for name in ledger.read(plan.output.folder) if name.startswith(inside)]
    others = [n for n in sorted({*earlier} - {*names}) if files.exists(plan.output.path(n))]
    if unchanged := list(filter(plan.output.owns, others)):
        logger.info("These earlier pre-labels make way: %s.", wording.listed(unchanged, 3))
        plan.output.retire(unchanged)
    if corrected := sorted({*others} - {*unchanged}):
        logger.warning("These corrected labels stay among the new: %s.", wording.listed(corrected))


def _files_of(source: str, out: Path, passed_over: list[str]) -> Iterator[tuple[Path, Path]]:
    matches = [Path(match) for match in files.glob(source)]  # Windows leaves patterns to us.
    if not matches:
        raise files.missing(source)
    for match in matches:
        if not match.is_dir():
            if _is_same(match.parent, out):
                raise _over_sources(match)
            yield match, Path(match.name)
            continue
        if _is_same(match, out):
            raise _over_sources(match)
        media, others = _media_and_others(match, out)
        if not media:
            held = f" It has {wording.listed(map(os.path.basename, others), 3)}." if others else ""
            problem = f"It holds no image or video of a known kind.{held}"
            raise InputError(problem, place=str(match), fix="Name another folder, or the files.")
        passed_over += others
        yield from ((path, path.relative_to(match)) for path in map(Path, media))


def _media_and_others(folder: Path, out: Path) -> tuple[list[str], list[str]]:
    """The images and videos, and all else. Neither has hidden files, or an earlier call's."""
    tree = folders.Tree(str(folder))
    drawn = tuple(os.path.join(name, "") for name in tree.listing if _is_same(Path(name), out))
    media: list[str] = []
    others = list(tree.unreadable)
    for path in tree.files(""):
        is_media = folders.is_image(path) or path.lower().endswith(video.SUFFIXES)
        if not path.startswith(drawn):
            (media if is_media and os.path.isfile(path) else others).append(path)
        elif is_media and not (out / RESULTS).exists():  # So it is a user's own.
            raise _over_sources(out)
    return media, others


def _name_passed_over(paths: Sequence[str]) -> None:
    by_suffix = collections.defaultdict(list)
    for path in paths:
        by_suffix[os.path.splitext(path)[1].lower()].append(path)
    for suffix, same in by_suffix.items():
        count = wording.counted(len(same), f"{suffix} file".lstrip())
        logger.warning(
            "Passed over %s, not known as image or video: %s.", count, wording.listed(same, 3)
        )


def _release_recogniser(folder: Path, by_target: Mapping[Path, Item]) -> Callable[[str], bool]:
    """The release's pictures are known by its results list, and by their sources' size."""
    results = folder / RESULTS

    @functools.cache
    def has_results() -> bool:
        if not format_v1.is_unlisted(str(folder), RESULTS):
            return False
        with results.open("rb") as file:
            return _RESULTS_START.match(file.read(100)) is not None

    def recognises(path: str) -> bool:
        if not (has_results() and format_v1.is_untouched_since(path, str(results))):
            return False
        item = by_target.get(Path(path))
        if item is None or item.is_video:
            return item is None or b"ftypisom" in folders.head(path, 16)
        with (
            contextlib.suppress(OSError, Image.DecompressionBombError),
            Image.open(path) as picture,
            Image.open(item.source) as source,
        ):
            return sorted(picture.size) == sorted(source.size) and not picture.getexif()
        return False

    return recognises


def _free_target(item: Item, taken: dict[str, int]) -> Path:
    """`taken` has the last number that was tried after each name."""
    own = item.target.suffix
    suffix = ".mp4" if item.is_video else own if own.lower() in _KEPT_SUFFIXES else ".png"
    target = item.target.with_name(item.target.stem + suffix)
    wanted = str(target).casefold()  # Many file systems do not tell upper case from lower.
    while str(target).casefold() in taken:
        taken[wanted] += 1
        target = target.with_name(f"{item.target.stem}_{taken[wanted]}{suffix}")
    taken[str(target).casefold()] = 1
    return target


def _identity(path: Path) -> object:
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _is_same(first: Path, second: Path) -> bool:
    return second.exists() and _identity(first) == _identity(second)


def _over_sources(path: Path) -> InputError:
    problem = "The drawn pictures would be written among or over their sources."
    return InputError(problem, place=str(path), fix="Give --out a folder of its own.")
