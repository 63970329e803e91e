"""Detect objects in images and videos, and draw them.

object-detection predict detr_resnet50 street.jpg --out found/
object-detection predict run/ photos/ --out found/
object-detection predict lite/model.tflite street.mp4 --out found/ --threshold 0.3
object-detection predict run/ aerial.jpg --out found/ --tile 640

Subfolders are searched, and repeated in --out. JPEG and PNG files keep their format, other images
become PNG, and videos MP4 without sound. Of two sources with one name, the second gets `_2`. A file
that cannot be read is named, the others are done, and the exit status is 2. --json prints `path`,
`images`, `frames`, `detections`, `classes`, `unreadable` and `passed_over`.
"""

from __future__ import annotations

import argparse
import collections
import functools

from object_detection.cli import output, shared_flags, startup
from object_detection.core import wording
from object_detection.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=shared_flags.ANY_MODEL)
    parser.add_argument(
        "sources", metavar="IMAGE_VIDEO_OR_FOLDER", nargs="+", help="what to look at"
    )
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="for the pictures and detections.json"
    )
    parser.add_argument(
        "--threshold", type=float, default=0.5, metavar="T", help="the least score (default: 0.5)"
    )
    parser.add_argument(
        "--tile",
        type=int,
        metavar="PIXELS",
        help="detect in overlapping tiles of this side; 0 for none (default: as the config says)",
    )
    shared_flags.add_checkpoint(parser)
    shared_flags.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from object_detection.inference import loading, prediction, prediction_files

    plan = prediction_files.plan(args.sources, args.out, args.overwrite)
    startup.load_tensorflow()
    model = loading.load(args.model, args.checkpoint)
    detect = functools.partial(model.detect, threshold=args.threshold, tile=args.tile)
    done = prediction.predict(detect, plan, output.progress)
    loading.report_totals(model)
    classes = collections.Counter(entry["category_name"] for entry in done.entries)
    if args.json:
        counts = {"images": done.images, "frames": done.frames, "detections": len(done.entries)}
        left_out = {"unreadable": done.unreadable, "passed_over": plan.passed_over}
        output.print_json({"path": done.path, **counts, "classes": classes, **left_out})
    elif done.images or done.frames:
        seen = [
            wording.counted(n, noun)
            for n, noun in ((done.images, "image"), (done.frames, "frame"))
            if n
        ]
        found = wording.counted(len(done.entries), "detection")
        print(f"{found} in {' and '.join(seen)}, drawn in {args.out} and listed in {done.path}.")
        if classes:
            output.print_table(["Class", "Detections"], classes.most_common(), align="<>")
        else:
            print(
                f"Nothing scores {args.threshold} or more. A lower --threshold shows what is next."
            )
    if done.unreadable:
        raise InputError(f"These could not be read: {wording.listed(done.unreadable)}.")
