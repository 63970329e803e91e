"""Turn Pascal VOC, COCO, YOLO or CSV annotations into records, or into each other.

object-detection convert photos/ --out records/
object-detection convert records/ --out for_ultralytics/ --to yolo

The format, the images and the split are found from SOURCE. A source without a validation split
gets one out of its training images. Test images go only to test.record. Label Studio's JSON is read
too. With --to, the source may be records, the images are copied, and only --val_fraction draws a
validation set.

--json prints the keys of `check`, with `splits`, `records` and `label_map`.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from object_detection.cli import output, shared_flags
from object_detection.core.errors import InputError

if TYPE_CHECKING:
    from object_detection.data.annotations import Survey
    from object_detection.data.convert import Conversion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a folder of annotations, or one annotation file")
    add("--out", metavar="DIR", required=True, help="the folder to write")
    add(
        "--to",
        choices=("records", *shared_flags.LABEL_FORMATS),
        default="records",
        help="what to write (default: records)",
    )
    add("--val_fraction", metavar="F", type=float, help="to validate on (default: 0.2; 0: none)")
    add("--seed", metavar="N", type=int, default=0, help="of the validation draw (default: 0)")
    add("--label_map", metavar="FILE", help="use these class ids, and drop other classes")
    add("--nomasks", action="store_true", help="leave masks out: smaller and faster")
    add("--shard_megabytes", metavar="MB", type=float, default=200, help="of a file (default: 200)")
    add(
        "--pixel_range",
        metavar=("BLACK", "WHITE"),
        nargs=2,
        type=float,
        help="of images with more than 8 bits (default: one that fits them)",
    )
    shared_flags.add_overwrite(parser)
    shared_flags.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    from object_detection.data.convert import ConversionError

    try:
        conversion = _to_records(args) if args.to == "records" else _to_labels(args)
    except ConversionError as error:
        if args.json:
            output.print_json(_json_line(args.source, error.survey, None))
        raise
    if args.json:
        output.print_json(_json_line(args.source, conversion.survey, conversion))
    else:
        _print_tables(conversion)


def _to_records(args: argparse.Namespace) -> Conversion:
    from object_detection.data.convert import convert

    return convert(
        args.source,
        args.out,
        val_fraction=args.val_fraction,
        seed=args.seed,
        label_map=args.label_map,
        masks=not args.nomasks,
        shard_megabytes=args.shard_megabytes,
        pixel_range=args.pixel_range,
        progress=output.progress,
        overwrite=args.overwrite,
        **shared_flags.reading(args),
    )


def _to_labels(args: argparse.Namespace) -> Conversion:
    from object_detection.data.annotations.sources import Options
    from object_detection.data.convert import Request
    from object_detection.engine.rewriting import rewrite

    if args.pixel_range:
        problem = "It is for records. Other formats get the images as they are."
        raise InputError(problem, place="--pixel_range", fix="Leave it out.")
    options = Options(**shared_flags.reading(args))
    choices = {"val_fraction": args.val_fraction, "seed": args.seed, "masks": not args.nomasks}
    request = Request(args.source, options, args.label_map, **choices)
    return rewrite(request, args.out, args.to, args.overwrite, output.progress)


def _json_line(source: str, survey: Survey, conversion: Conversion | None) -> dict[str, object]:
    findings = survey.findings
    return {
        "file": source,
        "kind": survey.kind,
        "ok": findings.ok,
        "errors": findings.errors,
        "warnings": findings.warnings,
        "notes": findings.notes,
        "images": survey.images,
        "objects": survey.objects,
        "classes": survey.classes,
        "splits": survey.splits,
        "records": conversion.records if conversion else {},
        "label_map": conversion and (conversion.label_map_path or None),
    }


def _print_tables(conversion: Conversion) -> None:
    survey = conversion.survey
    print(f"Converted {survey.images:,} images with {survey.objects:,} objects ({survey.kind}).\n")
    rows = [(split, count, conversion.records[split]) for split, count in survey.splits.items()]
    output.print_table(
        ("Split", "Images", "Records" if conversion.label_map_path else "Labels"), rows, align="<><"
    )
    print()
    output.print_table(("Class", "Objects"), list(survey.classes.items()), align="<>")
    if not conversion.label_map_path:
        return
    print(f"\nLabel map: {conversion.label_map_path}")
    if survey.has_masks:
        print("To read the masks, set `load_instance_masks: true` and `mask_type: PNG_MASKS`.")
    if survey.num_keypoints:
        print(f"To read the keypoints, set `num_keypoints: {survey.num_keypoints}`.")
