"""Detect objects in images and videos, and draw them.

object-detection predict detr_resnet50 street.jpg --out found/
object-detection predict run/ photos/ --out found/
object-detection predict lite/model.tflite street.mp4 --out found/ --threshold 0.3
object-detection predict run/ aerial.jpg --out found/ --tile 640
object-detection predict run/ unlabelled/ --out found/ --labels coco
object-detection predict run/ street.mp4 --out found/ --count_line 0,360,1280,360
object-detection predict run/ 0 --out found/ --track             a camera, until Ctrl-C

Subfolders are searched, and repeated in --out. JPEG and PNG files keep their format, other images
become PNG, and videos H.264 without sound. Of two sources with one name, the second gets `_2`. A
file that cannot be read is named, the others are done, and the exit status is 2. --json prints
`path`, `images`, `frames`, `detections`, `classes`, `threshold`, `unreadable` and `passed_over`.
Counting adds `counts` and `directions`, and --labels adds `labels` and `label_next`.
"""

from __future__ import annotations

import argparse
import csv
import shlex
from typing import TYPE_CHECKING

from object_detection.cli import output, shared_flags, startup
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.log import logger

if TYPE_CHECKING:
    from object_detection.inference import Model
    from object_detection.inference.counting import Counter
    from object_detection.inference.prediction import Predicted

_DOUBTFUL_IMAGES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=shared_flags.ANY_MODEL)
    parser.add_argument(
        "sources",
        metavar="IMAGE_VIDEO_OR_FOLDER",
        nargs="+",
        help="also a camera's number, or a stream's URL",
    )
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="for the pictures and detections.json"
    )
    parser.add_argument(
        "--threshold",
        type=_threshold,
        default="best",
        metavar="T",
        help="the least score (default: best, the one with the model's best F1, or else 0.5)",
    )
    parser.add_argument(
        "--tile",
        type=int,
        metavar="PIXELS",
        help="detect in overlapping tiles of this side; 0 for none (default: as the config says)",
    )
    add = parser.add_argument
    add("--classes", metavar="A,B", help="keep only these, by name or id")
    add("--iou", type=float, metavar="T", help="of two boxes that overlap more, drop the worse")
    add("--agnostic", action="store_true", help="one box an object, whatever its class")
    add("--nodraw", action="store_true", help="write no pictures or videos")
    add("--labels", choices=shared_flags.LABEL_FORMATS, help="also write pre-labels in OUT/labels/")
    add = parser.add_argument_group("videos").add_argument
    add("--track", action="store_true", help="give each object an id that it keeps")
    add("--count_line", metavar="X1,Y1,X2,Y2", help="track, and count crossings; in pixels")
    add("--count_zone", metavar="X,Y,...", help="track, and count the objects within these corners")
    shared_flags.add_checkpoint(parser)
    shared_flags.add_overwrite(parser)


def _threshold(text: str) -> float | str:
    return text if text == "best" else float(text)


_threshold.__name__ = "score"  # For argparse's message.


def run(args: argparse.Namespace) -> None:
    from object_detection.inference import (
        detecting,
        loading,
        prediction,
        prediction_files,
        tracking,
    )

    counter = _counter(args)
    plan = prediction_files.plan(
        args.sources, args.out, args.overwrite, not args.nodraw, args.labels
    )
    tracks = args.track or counter is not None
    if any(item.is_video for item in plan.items):
        if tracks:
            tracking.require()
    elif args.track or args.count_line:
        logger.warning("There is no video, so nothing is tracked, and nothing crosses a line.")
    if loading.needs_tensorflow(args.model):
        startup.load_tensorflow()
    model = loading.load(args.model, args.checkpoint)
    threshold = detecting.score_of(model, args.threshold)
    if args.threshold == "best":
        why = "had the best F1 on the validation images"
        why = why if model.threshold is not None else "is the default for a model without its own"
        logger.info("Keeping scores from %g, which %s. --threshold changes it.", threshold, why)
    options = {"tile": args.tile, "iou": args.iou, "agnostic": args.agnostic}
    options["classes"] = _classes(args.classes, model)
    request = prediction.Request(threshold, options, tracks, counter)
    done = prediction.predict(model, request, plan, output.progress)
    detecting.report_totals(model)
    labels = (
        [plan.output.path(name) for name in ("labels", "label_next.csv")] if done.doubts else []
    )
    if args.json:
        line = {"path": done.path, "images": done.images, "frames": done.frames}
        line |= {"detections": done.classes.total(), "classes": done.classes}
        line |= {"threshold": threshold, "unreadable": done.unreadable}
        line |= {"passed_over": plan.passed_over}
        line |= {"counts": counter.counts, "directions": counter.directions} if counter else {}
        output.print_json(line | dict(zip(("labels", "label_next"), labels, strict=False)))
    elif done.images or done.frames:
        _print_found(done, threshold, None if args.nodraw else args.out)
        if counter:
            _print_counts(counter)
        if labels:
            print(
                f"\nThe pre-labels are in {labels[0]}. Correct these first, as {labels[1]} goes on:"
            )
            rows = [
                (name, f"{doubt:.2f}") for name, doubt, _ in done.doubts[:_DOUBTFUL_IMAGES_SHOWN]
            ]
            output.print_table(["Image", "Doubt"], rows, align="<>")
            words = ["object-detection", "check", labels[0], "--images", plan.root]
            print(f"Once they are corrected: {shlex.join(words)}")
    if done.unreadable:
        raise InputError(f"These could not be read: {wording.listed(done.unreadable)}.")


def _counter(args: argparse.Namespace) -> Counter | None:
    from object_detection.inference import counting

    texts = {"--count_line": args.count_line, "--count_zone": args.count_zone}
    shapes = [
        None if text is None else counting.points_of(text, flag) for flag, text in texts.items()
    ]
    return counting.Counter(*shapes) if any(shape is not None for shape in shapes) else None


def _classes(text: str | None, model: Model) -> list[str] | None:
    """A name with a comma stands alone, or in double quotes."""
    if text is None:
        return None
    if text in model.class_names.values():
        return [text]
    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name] or [text]


def _print_found(done: Predicted, threshold: float, drawn_in: str | None) -> None:
    counts = ((done.images, "image"), (done.frames, "frame"))
    seen = " and ".join(wording.counted(count, noun) for count, noun in counts if count)
    found = wording.counted(done.classes.total(), "detection")
    drawn = f"drawn in {drawn_in} and " if drawn_in else ""
    print(f"{found} in {seen}, {drawn}listed in {done.path}.")
    if done.classes:
        output.print_table(["Class", "Detections"], done.classes.most_common(), align="<>")
    else:
        print(f"Nothing scores {threshold:g} or more. A lower --threshold shows what is next.")


def _print_counts(counter: Counter) -> None:
    counts, columns = counter.counts, {}
    if "line" in counts:
        columns = {"Crossed the line": counts["line"], **counter.directions}
    if "zone" in counts:
        columns["In the zone"] = counts["zone"]
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name, 0) for column in columns.values())] for name in names]
    rows.append(["All classes", *(sum(column.values()) for column in columns.values())])
    print()
    output.print_table(["Class", *columns], rows, align="<".ljust(len(columns) + 1, ">"))
