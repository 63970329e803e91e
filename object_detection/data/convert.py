"""Annotations to records and a label map.

The source is read twice: once to find every fault and class, and once to write. Neither pass
holds more than one image.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from object_detection.config import label_map as label_maps
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import Progress
from object_detection.data import class_numbering
from object_detection.data.annotations import folders, splits, summary
from object_detection.data.annotations.sources import Options, Source
from object_detection.data.annotations.summary import Counts, Survey
from object_detection.data.annotations.types import AnnotatedImage
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import own_records
from object_detection.outputs import Output

DEFAULT_VAL_FRACTION = 0.2
LABEL_MAP_NAME = "label_map.pbtxt"
RECORD_NAMES = {split: f"{split}.record" for split in (splits.TRAIN, splits.VAL, splits.TEST)}


@dataclasses.dataclass(frozen=True)
class Conversion:
    """`records` has a path, or a pattern of shards, for each split that was written."""

    records: dict[str, str]
    label_map_path: str
    survey: Survey
    image_folders: frozenset[str] = frozenset()

    @property
    def findings(self) -> Findings:
        return self.survey.findings


class Heritage(NamedTuple):
    """Internal: what the records must keep of a model that is to train on."""

    classes: label_maps.LabelMap
    pixel_range: PixelRange | None


@dataclasses.dataclass(frozen=True)
class Request:
    """Internal: the arguments of `convert`, and what a conversion for a run adds to them."""

    source: files.PathLike
    options: Options
    label_map: files.PathLike | None = None
    val_fraction: float | None = None
    default_val_fraction: float = DEFAULT_VAL_FRACTION
    seed: int = 0
    masks: bool = True
    shard_megabytes: float = 200
    pixel_range: PixelRange | None = None
    subfolder: str = ""  # Of the output, with a `/` at its end.
    # By the SHA-256 of their content, the images that stay where an earlier draw put them.
    settled: Mapping[bytes, str] = dataclasses.field(default_factory=dict)
    heritage: Heritage | None = None  # With it, settled images validate whatever the source says.


class ConversionError(InputError):
    """All faults of a conversion. `survey` holds what was counted, and the faults one by one."""

    survey: Survey


def convert(
    source: files.PathLike,
    out: files.PathLike,
    images: files.PathLike | None = None,
    val_fraction: float | None = None,
    seed: int = 0,
    *,
    format: str | None = None,
    label_map: files.PathLike | None = None,
    masks: bool = True,
    upright: bool = False,
    skip_bad_images: bool = False,
    shard_megabytes: float = 200,
    progress: Progress | None = None,
    default_val_fraction: float = DEFAULT_VAL_FRACTION,
    overwrite: bool = False,
    pixel_range: tuple[float, float] | None = None,
) -> Conversion:
    """Writes `train.record`, `val.record`, perhaps `test.record`, and `label_map.pbtxt` in `out`.

    The arguments are the flags of `object-detection convert`; see docs/datasets.md. Notes and
    warnings are logged. Faults are raised together as one `ConversionError`, and then `out` is
    as it was.
    """
    with as_conversion_error(Survey):
        check_arguments(out, val_fraction, shard_megabytes)
        deep_range = (
            PixelRange.checked(*pixel_range, place="--pixel_range") if pixel_range else None
        )
        output = own_records.output_in(out, overwrite, [source, label_map])
    request = Request(
        source,
        Options(images, format, upright, skip_bad_images),
        label_map=label_map,
        val_fraction=val_fraction,
        default_val_fraction=default_val_fraction,
        seed=seed,
        masks=masks,
        shard_megabytes=shard_megabytes,
        pixel_range=deep_range,
    )
    return write(request, output, progress)


def write(request: Request, output: Output, progress: Progress | None = None) -> Conversion:
    """Internal: `convert`, for a command whose `output` may have further files."""
    job = None
    progress = progress or (lambda title, total: contextlib.nullcontext(lambda: None))
    with as_conversion_error(lambda: job.survey if job else Survey()) as findings:
        job = _Job(request, output, findings)
        job.plan(progress)
        if findings.ok:
            conversion = job.write(progress)
    return conversion


@contextlib.contextmanager
def as_conversion_error(survey: Callable[[], Survey]) -> Iterator[Findings]:
    findings = Findings()
    with findings.catching():
        yield findings
    try:
        findings.report()
    except InputError as error:
        failure = ConversionError(error.problem, place=error.place, fix=error.fix)
        failure.survey = dataclasses.replace(survey(), findings=findings)
        raise failure from None


def check_arguments(out: files.PathLike, val_fraction: float | None, megabytes: float) -> None:
    if val_fraction is not None and not 0 <= val_fraction < 1:
        problem = f"--val_fraction is {val_fraction:g}, but must be from 0 to below 1."
        raise InputError(problem, fix="For a fifth of the images, write 0.2.")
    if not 0 < megabytes < float("inf"):
        raise InputError(f"--shard_megabytes is {megabytes:g}.", fix="Give a size above 0.")
    if files.is_url(out) or not os.fspath(out) or os.path.isfile(files.native(out)):
        problem = f"--out is {os.fspath(out)!r}, which is not a local folder."
        raise InputError(problem, fix="Name a folder. It is made if it does not exist.")


class _Job:
    def __init__(self, request: Request, output: Output, findings: Findings) -> None:
        self._request, self._output, self._findings = request, output, findings
        self._source = Source(request.source, request.options)
        self._map_name = request.subfolder + LABEL_MAP_NAME
        self._image_folders: set[str] = set()
        self.survey = Survey(self._source.format)
        self._lottery = splits.Lottery(request.seed)

    def plan(self, progress: Progress) -> None:
        findings, map_path = self._findings, self._request.label_map
        given = None if map_path is None else label_maps.load(map_path, findings)
        names = (self._request.subfolder + name for name in RECORD_NAMES.values())
        self._output.retire(own_records.with_shards(self._output, names))
        # A label map that lies in the source may turn out to be the one in use.
        if not folders.is_inside(os.path.abspath(self._output.folder), self._source.tree.root):
            self._claim_map(map_path)
        with progress("Checking images", None) as advance:

            def enter(part: str, image: AnnotatedImage) -> None:
                classes = (item.name for item in image.objects)
                self._lottery.enter(part, self._name(image), classes, image.digest)
                self._image_folders.add(os.path.dirname(str(image.content)))
                advance()

            self._scan = summary.scan(self._source, enter, needs_images=True)
        self.survey = self._scan.survey
        findings.extend(self.survey.findings)
        if not findings.ok:
            return
        self._deep_range = self._choose_deep_range()
        if given is None and not self._source.file:
            used = self._scan.total.classes
            if map_path := class_numbering.map_in_source(self._source.tree, used, findings):
                findings.notes.append(f"The class ids are those of {map_path}.")
                given = label_maps.load(map_path, findings)
        if (heritage := self._request.heritage) and given:
            given = class_numbering.merged(heritage.classes, given)
        elif heritage:
            ids = class_numbering.own_ids(self._scan.total.classes, self._scan.numbered_classes)
            given = class_numbering.extended(heritage.classes, sorted(ids, key=ids.__getitem__))
        self._writes_map = self._claim_map(map_path)
        if self._writes_map and self._output.owns(self._map_name):
            earlier = label_maps.load(self._output.path(self._map_name), Findings())
            if given:
                class_numbering.report_renumbering(earlier, given, findings)
            given = given or class_numbering.continued(earlier, self._scan, findings)
        self._numbering = class_numbering.Numbering(self._scan, given, findings)
        self._plan_validation(self._request.val_fraction)

    def write(self, progress: Progress) -> Conversion:
        masks, subfolder = self._request.masks, self._request.subfolder
        shard_bytes = round(self._request.shard_megabytes * 2**20)
        with self._output.staging() as draft:
            (draft / subfolder).mkdir(exist_ok=True)
            with progress("Writing records", self._scan.total.images) as advance:
                counts, shards = self._write_records(draft / subfolder, masks, shard_bytes, advance)
            if self._writes_map:
                files.write_text(draft / self._map_name, self._numbering.text())
        survey = summary.summarise(self._source.format, counts, self._findings)
        survey.has_masks &= masks
        survey.num_keypoints = self._numbering.num_keypoints
        self._report_balance(counts)
        records = {}
        for split in survey.splits:
            pattern = f"-?????-of-{shards[split]:05d}" if shards[split] > 1 else ""
            records[split] = self._output.path(subfolder + RECORD_NAMES[split] + pattern)
        map_path = self._output.path(self._map_name)
        return Conversion(records, map_path, survey, frozenset(self._image_folders))

    def _write_records(
        self, stage: Path, masks: bool, shard_bytes: int, advance: Callable[[], object]
    ) -> tuple[dict[str, Counts], dict[str, int]]:
        """Returns the contents and the number of shards of each split."""
        from object_detection.data.records.writing import ShardWriter, to_example

        counts: dict[str, Counts] = collections.defaultdict(Counts)
        writers: dict[str, ShardWriter] = {}
        reading, numbering = self._source.start(), self._numbering
        masks = masks and self.survey.has_masks
        with contextlib.ExitStack() as stack:
            for part, found in self._source.images(reading, decode=False):
                if not (split := self._scan.roles.get(part)):
                    continue
                image = numbering.fit(found)
                example = to_example(image, numbering.ids, masks=masks, deep_range=self._deep_range)
                if split == splits.TRAIN:
                    split = self._split_of(found, own_records.image_key(example))
                if split not in writers:
                    writer = ShardWriter(stage / RECORD_NAMES[split], shard_bytes)
                    writers[split] = stack.enter_context(writer)
                writers[split].write(example)
                counts[split].add(image)
                advance()
        written = sum(split.images for split in counts.values())
        if written != self._scan.total.images or not reading.tally.findings.ok:
            problem = "The source changed while it was being converted."
            raise InputError(problem, place=self._source.path, fix="Run the command again.")
        return counts, {split: len(writer.files) for split, writer in writers.items()}

    def _split_of(self, image: AnnotatedImage, key: bytes) -> str:
        """For an image that the source has for training."""
        settled = self._request.settled.get(key)
        if splits.VAL not in self.survey.splits:
            is_drawn = self._lottery.is_drawn(self._name(image))
            return settled or (splits.VAL if is_drawn else splits.TRAIN)
        if self._request.heritage and settled == splits.VAL:
            note = "Images that validated before still do, though the source has them for training."
            self._findings.notes.append(note)
            return splits.VAL
        return splits.TRAIN

    def _choose_deep_range(self) -> PixelRange | None:
        request, deep_images = self._request, self._scan.deep_images
        if request.heritage and request.heritage.pixel_range:
            deep_images.warn_of_flat(request.heritage.pixel_range, self._findings)
            return request.heritage.pixel_range
        if request.heritage or not request.settled:
            return deep_images.choose_range(request.pixel_range, self._findings)
        # A run goes on with the pixels that it knows.
        names = [request.subfolder + name for name in RECORD_NAMES.values()]
        earlier = own_records.pixel_range_in(self._output, names)
        deep_images.warn_of_flat(earlier, self._findings)
        return earlier

    def _name(self, image: AnnotatedImage) -> str:
        """The name with its folders, as images of different folders often share a name."""
        way = self._source.finder.folders_to(str(image.content))
        return "/".join([*way, image.name])

    def _plan_validation(self, fraction: float | None) -> None:
        if splits.VAL in self.survey.splits:
            if fraction is not None:
                self._findings.warnings.append(
                    "--val_fraction has no effect, as the source has a validation split."
                )
            return
        fraction = self._request.default_val_fraction if fraction is None else fraction
        pool = [part for part, split in self._scan.roles.items() if split == splits.TRAIN]
        taken = self._lottery.draw(pool, fraction)
        if self._request.settled:
            return
        if taken:
            self._findings.notes.append(
                f"{taken:,} of {self.survey.splits[splits.TRAIN]:,} training images were "
                f"drawn for validation, with seed {self._request.seed}."
            )
        elif fraction:
            self._findings.warnings.append("There are too few images for a validation set.")

    def _report_balance(self, counts: dict[str, Counts]) -> None:
        everywhere = Counts.total(counts.values()).classes
        if unseen := sorted(set(everywhere) - set(counts[splits.TRAIN].classes)):
            self._findings.warnings.append(
                f"Classes that no training image has, and that cannot be learned: {len(unseen)} "
                f"({', '.join(map(repr, unseen[:10]))})."
            )

    def _claim_map(self, map_in_use: files.PathLike | None) -> bool:
        """Whether the label map is to be written. The one in use stays as it is."""
        path = Path(self._output.path(self._map_name))
        is_local = map_in_use and not files.is_url(map_in_use)
        if is_local and path.exists() and path.samefile(files.native(map_in_use or "")):
            return False
        advice = "keep its class ids by naming it with --label_map"
        self._output.claim([self._map_name], advice=advice)
        return True
