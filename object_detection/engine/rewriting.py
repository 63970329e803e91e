"""`convert --to`: annotations or records as a set in another label format, with its images."""

from __future__ import annotations

import dataclasses
import os
import posixpath
import re
from pathlib import Path

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import Progress
from object_detection.data import class_numbering, convert, labels
from object_detection.data.annotations import folders, pictures, splits, summary
from object_detection.data.annotations.summary import Counts, Scan, Survey
from object_detection.data.annotations.types import AnnotatedImage
from object_detection.data.labels.yolo import passes_for_a_list
from object_detection.engine.labelled_sets import LabelledSet
from object_detection.outputs import Output, ledger

_KIND = "labels"
_NOT_IN_A_NAME = re.compile(r'[\0-\x1f<>:"|?*]')


def rewrite(
    request: convert.Request, out: str, to: str, overwrite: bool, progress: Progress
) -> convert.Conversion:
    """The result's `records` are the files or folders with each split's labels.

    The source's own split is kept. Only a `val_fraction` draws a validation set.
    """
    survey = Survey()
    with convert.as_conversion_error(lambda: survey) as findings:
        convert.check_arguments(out, request.val_fraction, request.shard_megabytes)
        map_path = os.fspath(request.label_map) if request.label_map else None
        data = LabelledSet(os.fspath(request.source), request.options, map_path)
        output = _claim(data.path, out, overwrite, request)
        lottery = splits.Lottery(request.seed)
        with progress("Checking images", None) as advance:

            def enter(part: str, image: AnnotatedImage) -> None:
                lottery.enter(part, image.name, (o.name for o in image.objects), image.digest)
                advance()

            scan = data.scan(enter)
        survey = scan.survey
        findings.extend(survey.findings)
        if findings.ok:
            numbering = class_numbering.Numbering(scan, data.label_map(scan, findings), findings)
        if findings.ok:
            _draw_validation(scan, lottery, request.val_fraction, findings)
            with output.staging() as draft, progress("Writing", scan.total.images) as advance:
                writer, counts = labels.WRITERS[to](draft, numbering.names), dict[str, Counts]()
                taken: dict[str, int] = {}
                for part, found in data.again():
                    if not (split := scan.roles.get(part)):
                        continue
                    if split == splits.TRAIN and lottery.is_drawn(found.name):
                        split = splits.VAL
                    image = _placed(numbering.fit_shown(found), draft, split, taken, request.masks)
                    writer.add(split, image)
                    counts.setdefault(split, Counts()).add(image)
                    advance()
                writer.close()
            survey = summary.summarise(survey.kind, counts, findings)
            paths = {split: output.path(path) for split, path in writer.paths.items()}
    return convert.Conversion(paths, "", survey)


def _claim(source: str, out: str, overwrite: bool, request: convert.Request) -> Output:
    target = os.path.realpath(files.native(out))
    for place in filter(None, [source, request.options.images]):
        read = os.path.realpath(files.native(place))
        if folders.is_inside(read, target) or folders.is_inside(target, read):
            problem = "The new set would be mixed with the one that is read."
            raise InputError(problem, place=out, fix="Give --out a folder of its own, outside it.")
    inputs = filter(None, [request.label_map])
    output = Output(out, overwrite=overwrite, inputs=inputs, kind=_KIND)
    earlier = ledger.read(output.folder).items()
    output.retire(name for name, marks in earlier if marks[0].startswith(f"{_KIND}:"))
    return output


def _draw_validation(
    scan: Scan, lottery: splits.Lottery, fraction: float | None, findings: Findings
) -> None:
    if fraction and splits.VAL in scan.survey.splits:
        findings.warnings.append("--val_fraction has no effect, as the source has such a split.")
    elif fraction:
        pool = [part for part, split in scan.roles.items() if split == splits.TRAIN]
        drawn = lottery.draw(pool, fraction) if pool else 0
        findings.notes.append(f"Training images that were drawn for validation: {drawn:,}.")


def _placed(
    image: AnnotatedImage, draft: Path, split: str, taken: dict[str, int], masks: bool
) -> AnnotatedImage:
    """Writes its file into the one folder of its split, under a stem that no other image has."""
    content, suffixes = pictures.as_labelled(image)
    stem, suffix = posixpath.splitext(folders.base_name(image.name))
    stem = _NOT_IN_A_NAME.sub("_", stem if folders.is_image(image.name) else stem + suffix)
    stem = stem.strip(". ")[:150] or "image"
    if passes_for_a_list(stem):
        stem += "_image"
    wanted = key = stem.casefold()
    while key in taken:
        taken[wanted] += 1
        key = f"{wanted}_{taken[wanted]}"
    taken[key] = 1
    name = stem + key.removeprefix(wanted) + (suffix if suffix.lower() in suffixes else suffixes[0])
    files.write_bytes(draft / "images" / split / name, content)
    objects = tuple(o if masks else dataclasses.replace(o, mask=None) for o in image.objects)
    return dataclasses.replace(image, name=name, objects=objects, upright=False)
