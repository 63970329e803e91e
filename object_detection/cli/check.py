"""Say what configs, label maps, records, annotations or scripts hold, and what is wrong with them.

Every record is read and every image decoded. Nothing is downloaded, and no script is run. A file's
kind is told from its name, or else from its content. The exit status is 2 if any file has an error.

  object-detection check pipeline.config          the config, its data and its checkpoint
  object-detection check train.record --label_map label_map.pbtxt
  object-detection check annotations/ --report labels.html
  object-detection check script.py notebook.ipynb   the names in them that are not offered
  object-detection check run/ckpt-3.index         its checksums, architecture, classes and step
  object-detection check detr_resnet50            a pretrained model, if it is on disk

--json prints `file`, `kind`, `ok`, `errors`, `warnings` and `notes`. Data adds `images`, `objects`
and `classes`: the objects of each name, or for a label map or a model its id.
"""

from __future__ import annotations

import argparse
import os
import textwrap
from collections.abc import Callable, Iterator

from object_detection.checkpoints.pretrained import detectors
from object_detection.cli import output, shared_flags, startup
from object_detection.config import limits, pipeline
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.exits import BAD_INPUT
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.engine import file_checks
from object_detection.engine.file_checks import FileReport

_CLASSES_SHOWN = 30
_READ_BY_TENSORFLOW = (file_checks.RECORDS, file_checks.CHECKPOINT)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        help="a config, label map, record file or quoted pattern, checkpoint, annotation file,"
        " a folder of these, a Python script or notebook, or a pretrained model",
    )
    parser.add_argument(
        "--label_map", metavar="FILE", help="compare records and annotations with this label map"
    )
    parser.add_argument(
        "--nodata", action="store_true", help="check a config alone, not the files that it names"
    )
    parser.add_argument(
        "--report", metavar="FILE.html", help="also draw the labels, with class counts and sizes"
    )
    shared_flags.add_overwrite(parser)
    shared_flags.add_reading(parser)


def run(args: argparse.Namespace) -> int:
    write_report = _report_writer(args) if args.report else None
    remarks: list[str] = []
    targets = list(_targets(args.files, args.label_map))
    if any(_needs_tensorflow(path, args.nodata) for path, _ in targets):
        startup.load_tensorflow()
    failed = checked = 0
    for path, label_map in targets:
        report = file_checks.check_file(
            path,
            label_map,
            data=not args.nodata,
            progress=output.progress,
            **shared_flags.reading(args),
        )
        if args.json:
            output.print_json(report.to_json())
        else:
            print("\n" * bool(checked) + "\n".join(_lines(report)), flush=True)
        remarks += [*map(str, report.findings.errors), *report.findings.warnings]
        checked += 1
        failed += not report.ok
    if checked > 1 and not args.json:
        print(f"\n{checked} files checked, {failed or 'none'} with errors.")
    if write_report:
        write_report(remarks)
    return BAD_INPUT if failed else 0


def _report_writer(args: argparse.Namespace) -> Callable[[list[str]], None]:
    """Refuses before the work. The result takes what the checks have found."""
    from object_detection.data.annotations.sources import Options
    from object_detection.engine import data_report
    from object_detection.engine.labelled_sets import LabelledSet

    kinds = (file_checks.ANNOTATIONS, file_checks.RECORDS)
    if len(args.files) > 1 or file_checks.kind_of(args.files[0]) not in kinds:
        fix = "Name one folder or file of annotations, or of records."
        raise InputError("It shows one data set.", place="--report", fix=fix)
    file = data_report.page_file(args.report, args.overwrite)
    data = LabelledSet(args.files[0], Options(**shared_flags.reading(args)), args.label_map)

    def write(remarks: list[str]) -> None:
        file.write(data_report.page(data, dict.fromkeys(remarks), output.progress))
        logger.info("The report is in %s", args.report)

    return write


def _targets(paths: list[str], label_map: str | None) -> Iterator[tuple[str, str | None]]:
    """Each path with its label map. A folder without annotations stands for the files in it."""
    for path in paths:
        is_open = os.path.isdir(path) and not detectors.recognises(path)
        inside = file_checks.in_folder(path) if is_open else []
        if inside:
            from object_detection.data import annotations

            inside = [] if annotations.recognises(path) else inside
        maps = [file for file in inside if file_checks.kind_of(file) == file_checks.LABEL_MAP]
        for file in inside or [path]:
            yield file, label_map or (maps[0] if len(maps) == 1 else None)


def _needs_tensorflow(path: str, nodata: bool) -> bool:
    if detectors.recognises(path):
        return not (nodata or detectors.needs_download(path))
    try:
        kind = file_checks.kind_of(path)
        if kind == file_checks.CONFIG and not nodata:
            limits.require_within(pipeline.load(path, findings=Findings()))
    except InputError:  # It is reported in its turn.
        return False
    return not nodata if kind == file_checks.CONFIG else kind in _READ_BY_TENSORFLOW


def _lines(report: FileReport) -> Iterator[str]:
    result = report.to_json()
    kind = "" if report.kind == file_checks.UNKNOWN else f" ({report.kind.replace('_', ' ')})"
    counts = [
        wording.counted(len(result[f"{level}s"]), level)
        for level in ("error", "warning")
        if result[f"{level}s"]
    ]
    yield f"{report.file}{kind}: {', '.join(['OK'] * report.ok + counts)}"
    for line in report.summary:
        yield f"  {line}"
    yield from _class_lines(report)
    for level in ("note", "warning", "error"):
        for message in result[f"{level}s"]:
            # The heading has named the file.
            message = message.removeprefix(f"{report.file}: ").removeprefix(f"{report.file}, ")
            yield textwrap.indent(f"{level.capitalize()}: {message}", "  ")


def _class_lines(report: FileReport) -> Iterator[str]:
    classes = report.classes or {}
    shown = [(f"{number:,}", name) for name, number in classes.items()][:_CLASSES_SHOWN]
    has_ids = report.kind in (file_checks.LABEL_MAP, file_checks.PRETRAINED)
    heading = ("id" if has_ids else "objects", "class")
    rows = [heading, *shown] if shown else []
    width = max((len(number) for number, _ in rows), default=0)
    for number, name in rows:
        plain = name.isprintable() and name == name.strip()
        yield f"    {number:>{width}}  {name if plain else repr(name)}"
    if len(classes) > len(shown):
        yield f"    and {len(classes) - len(shown):,} more; --json lists them all"
