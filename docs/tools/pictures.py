"""Runs the tutorial's commands, and draws the manual's pictures into docs/images/.

    python docs/tools/pictures.py RACCOON PHOTO WORK

RACCOON holds images/, train_labels.csv and test_labels.csv of Dat Tran's raccoon data set
(https://github.com/datitran/raccoon_dataset, MIT licence). PHOTO is the public-domain raccoon of
`scipy.datasets.face`, as a JPEG. The commands run in the folder WORK, and a second call finds the
run there. It needs the extra [dev], and Chromium for the report.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, ImageOps
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util import tensor_util

from object_detection import inference

DOCS = Path(__file__).resolve().parents[1]
IMAGES = DOCS / "images"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raccoon", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    data = args.work / "raccoon"
    if not data.exists():
        shutil.copytree(args.raccoon / "images", data / "images", copy_function=shutil.copyfile)
        for table in ("train_labels.csv", "test_labels.csv"):
            shutil.copyfile(args.raccoon / table, data / table)
    shutil.copyfile(args.photo, args.work / "photo.jpg")
    for command in tutorial_commands():
        print(f"$ {command}", flush=True)
        subprocess.run(command, shell=True, cwd=args.work, check=True)
    draw_detections(args.work / "run", args.photo)
    draw_curves(args.work / "run")
    photograph_report(args.work / "report.html")


def tutorial_commands() -> list[str]:
    """The lines after a `$`, each with its continuation lines."""
    return re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)", (DOCS / "tutorial.md").read_text("utf-8"))


def draw_detections(run: Path, photo: Path) -> None:
    small = ImageOps.contain(Image.open(photo), (560, 560))
    inference.load(run).detect(small).draw().save(IMAGES / "detections.jpg", quality=85)


def draw_curves(run: Path) -> None:
    figure = Figure(figsize=(8, 2.6), layout="constrained")
    loss, score = figure.subplots(1, 2, sharex=True)
    loss.plot(*scalars(run / "train", "Average/total_loss"), marker=".")
    loss.set(title="Training loss", xlabel="Step", ylim=(0, None))
    for name in ("mAP@.50IOU", "mAP"):
        points = scalars(run / "eval", f"DetectionBoxes_Precision/{name}")
        score.plot(*points, marker="o", label=name)
    score.set(title="On the validation images", xlabel="Step", ylim=(0, 1.05))
    score.legend()
    figure.savefig(IMAGES / "curves.png", dpi=100)


def scalars(folder: Path, tag: str) -> tuple[list[int], list[float]]:
    """The steps and values of one of TensorBoard's curves."""
    events = EventAccumulator(str(folder), size_guidance={"tensors": 0}).Reload().Tensors(tag)
    values = [float(tensor_util.make_ndarray(event.tensor_proto)) for event in events]
    return [event.step for event in events], values


def photograph_report(report: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shot = Path(folder, "report.png")
        flags = ["--headless", "--disable-gpu", "--disable-background-networking"]
        flags += ["--hide-scrollbars", "--window-size=1000,1240", f"--user-data-dir={folder}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root with it.
        address = report.resolve().as_uri()
        subprocess.run(["chromium", *flags, f"--screenshot={shot}", address], check=True)
        Image.open(shot).convert("RGB").save(IMAGES / "report.jpg", quality=80)


if __name__ == "__main__":
    main()
