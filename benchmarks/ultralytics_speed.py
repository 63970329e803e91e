"""Times our small detectors beside Ultralytics' YOLO11n, from a JPEG file to boxes.

    python benchmarks/ultralytics_speed.py THEIR_PYTHON COCO_FOLDER WORK [--model NAME ...]

THEIR_PYTHON has ultralytics, onnxruntime, openvino and nncf. COCO_FOLDER holds a few annotated
photos, which calibrate int8 and are timed. Both sides have 80 classes or more, random weights and
one input size, and keep scores from 0.25. The exports stay in WORK. Each then runs in processes of
its own, by turns. Start-up lasts from a process's start to its first boxes.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

_SIDE, _THRESHOLD, _CALLS, _ROUNDS = 320, 0.25, 60, 3
_OUR_MODELS = ["ssd_mobilenet_v2_300x300", "ssd_mobilenet_v2_fpnlite_320x320"]
_OUR_FORMATS = ("onnx", "openvino_int8")
_THEIR_FORMATS = {
    "onnx": {"format": "onnx", "simplify": False},
    "openvino": {"format": "openvino"},
    "openvino_int8": {"format": "openvino", "int8": True, "data": "data.yaml"},
}


def export_theirs(work: Path, photos: list[Path]) -> None:
    from ultralytics import YOLO, settings

    settings.update(sync=False)
    (folder := work / "yolo11n").mkdir(exist_ok=True)
    os.chdir(folder)
    for name in ("images", "labels"):
        Path(name).mkdir(exist_ok=True)
    for photo in photos:
        shutil.copyfile(photo, Path("images", photo.name))
        Path("labels", f"{photo.stem}.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    data = {"path": str(folder), "train": "images", "val": "images", "nc": 80}
    Path("data.yaml").write_text(json.dumps(data))
    YOLO("yolo11n.yaml").save("yolo11n.pt")
    paths = {"yolo11n pytorch": "yolo11n.pt"}
    for name, options in _THEIR_FORMATS.items():
        paths[f"yolo11n {name}"] = YOLO("yolo11n.pt").export(imgsz=_SIDE, **options)
    (work / "theirs.json").write_text(json.dumps({k: str(folder / v) for k, v in paths.items()}))


def export_ours(name: str, data: Path, work: Path) -> dict[str, str]:
    from unittest import mock

    import object_detection
    from object_detection.cli import startup
    from object_detection.config import catalogue, families
    from object_detection.config import pipeline as pipelines
    from object_detection.data.convert import convert

    paths = {f"{name} {each}": str(work / name / each) for each in _OUR_FORMATS}
    if all(map(os.path.exists, paths.values())):
        return paths
    startup.start_tensorflow()
    import tensorflow as tf

    from object_detection.builders import model_builder
    from object_detection.exporting.agreement import Agreement

    run, pipeline = work / name / "run", catalogue.find(name).config()
    size = families.block(pipeline.model).image_resizer.fixed_shape_resizer
    size.height = size.width = _SIDE
    families.capabilities(pipeline.model).suppression.score_threshold = _THRESHOLD
    records = convert(data, work / "records", val_fraction=0)
    pipeline.train_input_reader.label_map_path = records.label_map_path
    pipeline.train_input_reader.tf_record_input_reader.input_path[:] = [records.records["train"]]
    pipeline.ClearField("eval_input_reader")
    weights = tf.train.Checkpoint(model=model_builder.build(pipeline.model, False))
    tf.train.CheckpointManager(weights, str(run), 1).save()
    pipelines.save(pipeline, run / "pipeline.config")
    with mock.patch.object(Agreement, "holds", True):  # Random weights find nothing to agree on.
        for each, out in zip(_OUR_FORMATS, paths.values(), strict=True):
            object_detection.export(run, out, each)
    return paths


def detector(path: str) -> Callable[[Path], object]:
    if "yolo11n" in Path(path).name:
        from ultralytics import YOLO

        theirs = YOLO(path, task="detect")
        return lambda photo: (
            theirs(photo, imgsz=_SIDE, conf=_THRESHOLD, verbose=False)[0].boxes.xyxy
        )
    import object_detection

    ours = object_detection.load(path)
    return lambda photo: ours.detect(photo, _THRESHOLD).xyxy


def time_one(path: str, photos: list[Path]) -> None:
    detect, seconds = detector(path), []
    detect(photos[0])
    ready = time.time()
    for call in range(_CALLS):
        started = time.perf_counter()
        detect(photos[call % len(photos)])
        seconds.append(time.perf_counter() - started)
    print(json.dumps([ready, statistics.median(seconds)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("their_python")
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--model", nargs="+", default=_OUR_MODELS)
    parser.add_argument("--rounds", type=int, default=_ROUNDS)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    photos = sorted(args.data.rglob("*.jpg"))
    if args.child:
        is_export = args.child == "export"
        return export_theirs(args.work, photos) if is_export else time_one(args.child, photos)

    (args.work / "settings").mkdir(parents=True, exist_ok=True)
    # Without these, Ultralytics installs packages and reports its use.
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", CI="true")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or start-up would include compiling.
    os.environ["YOLO_CONFIG_DIR"] = str(args.work / "settings")

    def child(python: str, task: str) -> str:
        words = [python, __file__, python, args.data, args.work, "--child", task]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    if not (args.work / "theirs.json").exists():
        child(args.their_python, "export")
    paths = json.loads((args.work / "theirs.json").read_text())
    for name in args.model:
        paths |= export_ours(name, args.data, args.work)
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in paths}
    for _ in range(args.rounds):
        for name, path in paths.items():
            python, started = (
                args.their_python if "yolo11n" in name else sys.executable,
                time.time(),
            )
            ready, latency = json.loads(child(python, path).splitlines()[-1])
            times[name].append((ready - started, latency))
    for name, rounds in times.items() if args.rounds else ():
        start_up, latency = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:50} start-up {start_up:5.2f} s   latency {1000 * latency:5.1f} ms")


if __name__ == "__main__":
    main()
