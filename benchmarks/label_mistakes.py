"""Plants mistakes in a test split, and counts those among the first of `evaluate --suspects`.

    python benchmarks/label_mistakes.py RUN DATA

Of 20 images, each gets one mistake in a random object: in turn, its class is swapped, it is
deleted, or it is shifted towards the image's middle by 40% to 60% of its height or width.
"""

from __future__ import annotations

import argparse
import copy
import json
import os
import pathlib
import random
import tempfile

import numpy as np

import object_detection
from object_detection.cli.main import main as command
from object_detection.scoring import overlap

_KINDS = ("wrong_class", "missing", "misplaced")
_PLANTED, _READ = 20, 40


def plant(coco: dict, seed: int) -> list[tuple[str, str, list[float]]]:
    """Edits `coco`. Returns the file, the kind and the box that a suspect should have."""
    draws, planted = random.Random(seed), []
    labelled = sorted({each["image_id"] for each in coco["annotations"]})
    for number, image_id in enumerate(draws.sample(labelled, _PLANTED)):
        image = next(each for each in coco["images"] if each["id"] == image_id)
        label = draws.choice([each for each in coco["annotations"] if each["image_id"] == image_id])
        kind, box = _KINDS[number % len(_KINDS)], label["bbox"]
        if kind == "wrong_class":
            others = [c["id"] for c in coco["categories"] if c["id"] != label["category_id"]]
            label["category_id"] = draws.choice(others)
        elif kind == "missing":
            coco["annotations"].remove(label)
        else:
            axis = draws.randrange(2)
            is_before_middle = box[axis] < image[("width", "height")[axis]] / 2
            box[axis] += box[axis + 2] * draws.uniform(0.4, 0.6) * (1 if is_before_middle else -1)
        planted.append((image["file_name"], kind, box))
    return planted


def is_same(first: list[float], second: list[float]) -> bool:
    boxes = np.array([[x, y, x + width, y + height] for x, y, width, height in (first, second)])
    return overlap.iou(boxes[:1], boxes[1:])[0, 0] >= 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("data")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        command(["convert", args.data, "--out", str(folder / "set"), "--to", "coco", "--json"])
        path = folder / "set/annotations/instances_test.json"
        sound, images = json.loads(path.read_text()), folder / "set/images/test"
        scores = object_detection.evaluate(args.run, path, images=images)
        print(f"mAP@.50 {scores.metrics['DetectionBoxes_Precision/mAP@.50IOU']:.3f}")
        for seed in args.seeds:
            planted = plant(coco := copy.deepcopy(sound), seed)
            path.write_text(json.dumps(coco))
            listed = folder / "suspects.json"
            first = object_detection.evaluate(args.run, path, images=images, suspects=listed)
            found = [
                kind
                for name, kind, box in planted
                if any(
                    (os.path.basename(each["file_name"]), each["kind"]) == (name, kind)
                    and is_same(each["bbox"], box)
                    for each in first.suspects[:_READ]
                )
            ]
            by_kind = ", ".join(f"{kind} {found.count(kind)}" for kind in _KINDS)
            print(f"Seed {seed}: {len(found)} of {_PLANTED} in the first {_READ} ({by_kind})")


if __name__ == "__main__":
    main()
