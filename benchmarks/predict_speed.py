"""Times `predict --nodraw` on exports, beside the bare runtime and bare decoding.

    python benchmarks/predict_speed.py PHOTOS EXPORT...

EXPORT is an .onnx or .tflite file. The folder is PHOTOS' JPEG files, repeated. The 1080p video pans
over them. `predict` is timed from start to exit, and its time for one photo is taken off its rates.
"""

from __future__ import annotations

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from object_detection.core import parallel
from object_detection.inference import video

_COUNT, _FRAMES_A_PHOTO, _BARE_CALLS = 400, 40, 160


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def write_video(photos: list[Path], path: Path) -> None:
    with video.writing(path, 30) as write:
        for photo in photos[: _COUNT // _FRAMES_A_PHOTO]:
            large = np.asarray(Image.open(photo).convert("RGB").resize((2080, 1080)))
            for frame in range(_FRAMES_A_PHOTO):
                write(large[:, 4 * frame : 4 * frame + 1920])


def decode(source: Path) -> None:
    if source.is_dir():
        for path in source.iterdir():
            np.asarray(Image.open(path))
    else:
        capture = cv2.VideoCapture(str(source))
        while capture.read()[0]:
            pass


def bare_rate(path: str, image: np.ndarray, batch: int = 1) -> float:
    """Images a second, on all cores, with an input that is ready."""
    if path.endswith(".onnx"):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = parallel.cores()
        session = onnxruntime.InferenceSession(path, options)
        images = np.stack([image] * batch)

        def call() -> None:
            session.run(None, {"input_tensor": images})
    else:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(path, num_threads=parallel.cores())
        interpreter.allocate_tensors()
        (given,) = interpreter.get_input_details()
        pixels = cv2.resize(image, given["shape"][2:0:-1].tolist())[None]
        pixels = pixels if given["dtype"] == np.uint8 else np.float32(pixels / 127.5 - 1)

        def call() -> None:
            interpreter.set_tensor(given["index"], pixels)
            interpreter.invoke()

    call()
    return _BARE_CALLS / sum(seconds(call) for _ in range(_BARE_CALLS // batch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path)
    parser.add_argument("exports", nargs="+")
    args = parser.parse_args()
    photos = list(itertools.islice(itertools.cycle(sorted(args.photos.rglob("*.jpg"))), _COUNT))
    with tempfile.TemporaryDirectory() as scratch:
        folder, clip = Path(scratch, "photos"), Path(scratch, "clip.mp4")
        folder.mkdir()
        for number, photo in enumerate(photos):
            shutil.copyfile(photo, folder / f"{number}.jpg")
        write_video(photos, clip)

        def predict(path: str, source: Path, *flags: str) -> None:
            words = ["predict", path, source, "--out", tempfile.mkdtemp(dir=scratch), *flags]
            subprocess.run(
                [sys.executable, "-m", "object_detection", *words], check=True, capture_output=True
            )

        first = np.asarray(Image.open(photos[0]).convert("RGB"))
        samples = {folder: first, clip: cv2.resize(first, (1920, 1080))}
        for path in args.exports:
            start = statistics.median(seconds(predict, path, photos[0]) for _ in range(3))
            print(f"{os.path.basename(path)}: one photo in {start:.2f} s")
            if path.endswith(".onnx"):
                print(f"  the runtime in batches of 8: {bare_rate(path, first, 8):.1f} a second")
            for source, sample in samples.items():
                bare, decoding = bare_rate(path, sample), _COUNT / seconds(decode, source)
                rate = _COUNT / (seconds(predict, path, source, "--nodraw") - start)
                print(
                    f"  {source.name}: {rate:.1f} a second, {rate / min(bare, decoding):.0%} of the"
                    f" slower of the runtime ({bare:.1f}) and decoding ({decoding:.1f})"
                )


if __name__ == "__main__":
    main()
