"""Flags that several commands have, so that each has the ones which its messages advise."""

from __future__ import annotations

import argparse
from typing import Any

PRETRAINED = (
    "a pretrained model: a name of `models`, an id on Hugging Face, a folder in the format of"
    " `transformers`, or an archive of the TF2 Model Zoo"
)
ANY_MODEL = f"a run's model_dir, any export, or {PRETRAINED}"

LABEL_FORMATS = ("coco", "yolo", "voc", "label_studio")  # That can be written.

_READING = ("images", "format", "upright", "skip_bad_images")


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that are yours, or edited"
    )


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkpoint", metavar="best|last|PATH", help="default: the best, or else the last"
    )


def add_data_to_score(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--data",
        help=f"records (a file, a quoted pattern or a folder) or annotations (default: {default})",
    )
    parser.add_argument(
        "--split",
        choices=("train", "val", "test"),
        help="which part of DATA to score (default: test, or else val, or else all)",
    )


def add_reading(parser: argparse.ArgumentParser, format_flag: str = "--format") -> None:
    """How annotations are read."""
    add = parser.add_argument_group("annotations").add_argument
    add("--images", metavar="DIR", help="the images, if they are not with the annotations")
    add(
        format_flag,
        dest="annotation_format",
        choices=("coco", "voc", "yolo", "label_studio", "csv"),
        help="read these, if there are several",
    )
    add("--upright", action="store_true", help="obey EXIF turns where no annotated size decides")
    add("--skip_bad_images", action="store_true", help="leave out missing and damaged images")


def reading(args: argparse.Namespace) -> dict[str, Any]:
    """What `add_reading` parsed, as the keywords of `convert`."""
    values = (args.images, args.annotation_format, args.upright, args.skip_bad_images)
    return dict(zip(_READING, values, strict=True))
