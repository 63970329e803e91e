"""Annotations to records and a label map.

The source is read twice: once to find every fault and class, and once to write. Neither pass
holds more than one image.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
from collections.abc import Callable
from pathlib import Path

from object_detection.config import files
from object_detection.config import label_map as label_maps
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data import class_numbering, staging
from object_detection.data.annotations import folders, splits, summary
from object_detection.data.annotations.sources import Options, Source
from object_detection.data.annotations.summary import Counts, Survey
from object_detection.data.annotations.types import AnnotatedImage

DEFAULT_VAL_FRACTION = 0.2
LABEL_MAP_NAME = "label_map.pbtxt"
RECORD_NAMES = {split: f"{split}.record" for split in (splits.TRAIN, splits.VAL, splits.TEST)}

# Takes a title and a total, and yields a function to call after each image.
Progress = Callable[[str, int | None], contextlib.AbstractContextManager[Callable[[], object]]]


@dataclasses.dataclass(frozen=True)
class Conversion:
    """`records` has a path, or a pattern of shards, for each split that was written."""

    records: dict[str, str]
    label_map_path: str
    survey: Survey

    @property
    def findings(self) -> Findings:
        return self.survey.findings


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
) -> Conversion:
    """Writes `train.record`, `val.record`, perhaps `test.record`, and `label_map.pbtxt` in `out`.

    The arguments are the flags of `object-detection convert`; see docs/datasets.md. Notes and
    warnings are logged. Faults are raised together as one `ConversionError`, and then `out` is
    as it was.
    """
    findings, job = Findings(), None
    progress = progress or (lambda title, total: contextlib.nullcontext(lambda: None))
    with findings.catching():
        _check_arguments(out, val_fraction, shard_megabytes)
        opened = Source(source, Options(images, format, upright, skip_bad_images))
        job = _Job(opened, Path(files.native(out)), seed, findings, default_val_fraction)
        job.plan(label_map, val_fraction, progress)
        if findings.ok:
            conversion = job.write(masks, round(shard_megabytes * 2**20), progress)
    try:
        findings.report()
    except InputError as error:
        failure = ConversionError(error.problem, place=error.place, fix=error.fix)
        failure.survey = dataclasses.replace(job.survey if job else Survey(), findings=findings)
        raise failure from None
    return conversion


def _check_arguments(out: files.PathLike, val_fraction: float | None, megabytes: float) -> None:
    if val_fraction is not None and not 0 <= val_fraction < 1:
        problem = f"--val_fraction is {val_fraction:g}, but must be from 0 to below 1."
        raise InputError(problem, fix="For a fifth of the images, write 0.2.")
    if not 0 < megabytes < float("inf"):
        raise InputError(f"--shard_megabytes is {megabytes:g}.", fix="Give a size above 0.")
    if files.is_url(out) or not os.fspath(out) or os.path.isfile(files.native(out)):
        problem = f"--out is {os.fspath(out)!r}, which is not a local folder."
        raise InputError(problem, fix="Name a folder. It is made if it does not exist.")


class _Job:
    def __init__(
        self, source: Source, out: Path, seed: int, findings: Findings, val_fraction: float
    ) -> None:
        self._default_val_fraction = val_fraction
        self._source, self._out, self._seed, self._findings = source, out, seed, findings
        self.survey = Survey(source.format)
        self._lottery = splits.Lottery(seed)

    def plan(
        self, map_path: files.PathLike | None, val_fraction: float | None, progress: Progress
    ) -> None:
        findings = self._findings
        given = None if map_path is None else label_maps.load(map_path, findings)
        self._refuse_foreign_records()
        with progress("Checking images", None) as advance:

            def enter(part: str, image: AnnotatedImage) -> None:
                self._lottery.enter(part, self._name(image), (item.name for item in image.objects))
                advance()

            self._scan = summary.scan(self._source, enter, needs_images=True)
        self.survey = self._scan.survey
        findings.extend(self.survey.findings)
        if not findings.ok:
            return
        if given is None and not self._source.file:
            used = self._scan.total.classes
            if map_path := class_numbering.map_in_source(self._source.tree, used, findings):
                findings.notes.append(f"The class ids are those of {map_path}.")
                given = label_maps.load(map_path, findings)
        self._numbering = class_numbering.Numbering(self._scan, given, findings)
        self._writes_map = self._may_write_map(map_path)
        self._plan_validation(val_fraction)

    def write(self, masks: bool, shard_bytes: int, progress: Progress) -> Conversion:
        staging.remove_abandoned(self._out)
        replaced = [*RECORD_NAMES.values(), *([LABEL_MAP_NAME] if self._writes_map else [])]
        with staging.staging(self._out, replacing=replaced) as stage:
            with progress("Writing records", self._scan.total.images) as advance:
                counts, shards = self._write_records(stage, masks, shard_bytes, advance)
            if self._writes_map:
                files.write_text(stage / LABEL_MAP_NAME, self._numbering.text())
        survey = summary.summarise(self._source.format, counts, self._findings)
        survey.has_masks &= masks
        survey.num_keypoints = self._numbering.num_keypoints
        self._report_balance(counts)
        records = {}
        for split in survey.splits:
            pattern = f"-?????-of-{shards[split]:05d}" if shards[split] > 1 else ""
            records[split] = str(self._out / (RECORD_NAMES[split] + pattern))
        return Conversion(records, str(self._out / LABEL_MAP_NAME), survey)

    def _write_records(
        self, stage: Path, masks: bool, shard_bytes: int, advance: Callable[[], object]
    ) -> tuple[dict[str, Counts], dict[str, int]]:
        """Returns the contents and the number of shards of each split."""
        from object_detection.data.record_writer import ShardWriter, to_example

        counts: dict[str, Counts] = collections.defaultdict(Counts)
        writers: dict[str, ShardWriter] = {}
        reading, numbering = self._source.start(), self._numbering
        masks = masks and self.survey.has_masks
        with contextlib.ExitStack() as stack:
            for part, found in self._source.images(reading, decode=False):
                if not (split := self._scan.roles.get(part)):
                    continue
                if split == splits.TRAIN and self._lottery.is_drawn(self._name(found)):
                    split = splits.VAL
                if split not in writers:
                    writer = ShardWriter(stage / RECORD_NAMES[split], shard_bytes)
                    writers[split] = stack.enter_context(writer)
                image = numbering.fit(found)
                writers[split].write(to_example(image, numbering.ids, masks=masks))
                counts[split].add(image)
                advance()
        written = sum(split.images for split in counts.values())
        if written != self._scan.total.images or not reading.tally.findings.ok:
            problem = "The source changed while it was being converted."
            raise InputError(problem, place=self._source.path, fix="Run the command again.")
        return counts, {split: len(writer.files) for split, writer in writers.items()}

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
        fraction = self._default_val_fraction if fraction is None else fraction
        pool = [part for part, split in self._scan.roles.items() if split == splits.TRAIN]
        if taken := self._lottery.draw(pool, fraction):
            self._findings.notes.append(
                f"{taken:,} of {self.survey.splits[splits.TRAIN]:,} training images were "
                f"drawn for validation, with seed {self._seed}."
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

    def _refuse_foreign_records(self) -> None:
        """Records that lie with the source are the user's, unless a conversion wrote them."""
        out = os.path.realpath(self._out)
        sources = filter(None, (self._source.tree.root, self._source.images_folder))
        is_with_source = any(
            folders.is_inside(out, source) or folders.is_inside(source, out)
            for source in map(os.path.realpath, sources)
        )
        existing = staging.existing_files(self._out, list(RECORD_NAMES.values()))
        is_ours = class_numbering.is_from_conversion(self._out / LABEL_MAP_NAME)
        if existing and is_with_source and not is_ours:
            raise _would_overwrite(existing[0])

    def _may_write_map(self, map_in_use: files.PathLike | None) -> bool:
        path = self._out / LABEL_MAP_NAME
        if not path.exists():
            return True
        if map_in_use and not files.is_url(map_in_use) and path.samefile(files.native(map_in_use)):
            return False
        if not class_numbering.is_from_conversion(path):
            raise _would_overwrite(path, ", or keep its class ids by naming it with --label_map")
        return True


def _would_overwrite(path: Path, alternative: str = "") -> InputError:
    return InputError(
        "This file is not known to come from a conversion, and would be overwritten.",
        place=str(path),
        fix=f"Give --out another folder{alternative}.",
    )
