"""Turn Pascal VOC, COCO, YOLO or CSV annotations into records and a label map.

The format, the images and the split are found from SOURCE. A source without a validation split
gets one out of its training images. Test images go only to test.record.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from object_detection.cli import output

if TYPE_CHECKING:
    from object_detection.data.annotations import Survey
    from object_detection.data.convert import Conversion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a folder of annotations, or one annotation file")
    add("--out", metavar="DIR", required=True, help="where the records and the label map go")
    add("--images", metavar="DIR", help="the images, if they are not with the annotations")
    add("--val_fraction", metavar="F", type=float, help="the share to validate on (default: 0.2)")
    add("--seed", metavar="N", type=int, default=0, help="decides which images validate")
    add("--format", choices=("coco", "voc", "yolo", "csv"), help="read these, if there are several")
    add("--label_map", metavar="FILE", help="use these class ids, and drop other classes")
    add("--nomasks", action="store_true", help="leave masks out: smaller and faster")
    add("--upright", action="store_true", help="obey EXIF turns where no annotated size decides")
    add("--skip_bad_images", action="store_true", help="leave out missing and damaged images")
    add("--shard_megabytes", metavar="MB", type=float, default=200, help="(default: 200)")


def run(args: argparse.Namespace) -> None:
    from object_detection.data.convert import ConversionError, convert

    try:
        conversion = convert(
            args.source,
            args.out,
            args.images,
            args.val_fraction,
            args.seed,
            format=args.format,
            label_map=args.label_map,
            masks=not args.nomasks,
            upright=args.upright,
            skip_bad_images=args.skip_bad_images,
            shard_megabytes=args.shard_megabytes,
            progress=output.progress,
        )
    except ConversionError as error:
        if args.json:
            output.print_json(_json_line(args.source, error.survey, None))
        raise
    if args.json:
        output.print_json(_json_line(args.source, conversion.survey, conversion))
    else:
        _print_tables(conversion)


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
        "label_map": conversion and conversion.label_map_path,
    }


def _print_tables(conversion: Conversion) -> None:
    survey = conversion.survey
    print(f"Converted {survey.images:,} images with {survey.objects:,} objects ({survey.kind}).\n")
    rows = [(split, count, conversion.records[split]) for split, count in survey.splits.items()]
    output.print_table(("Split", "Images", "Records"), rows, align="<><")
    print()
    output.print_table(("Class", "Objects"), list(survey.classes.items()), align="<>")
    print(f"\nLabel map: {conversion.label_map_path}")
    if survey.has_masks:
        print("To read the masks, set `load_instance_masks: true` and `mask_type: PNG_MASKS`.")
    if survey.num_keypoints:
        print(f"To read the keypoints, set `num_keypoints: {survey.num_keypoints}`.")
