"""Fails unless MediaPipe finds a run's detections, by their names, with each TFLite file.

python .ci/mediapipe_agrees.py PYTHON_WITH_MEDIAPIPE RUN FILE.tflite...
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from object_detection import inference
from object_detection.config import export_formats
from object_detection.exporting.agreement import Agreement
from object_detection.exporting.sample_images import SampleImages
from object_detection.inference import export_folder, trained
from object_detection.scoring.types import Found

# MediaPipe reports its use to Google, so it runs where there is no network.
OFFLINE = ["unshare", "--user", "--map-root-user", "--net"]
ROUNDED_PIXELS = 2  # It rounds a box's corner down, and then its size.


def main(python: str, run: str, *files: str) -> None:
    checkpoint = inference.load(run)
    given = export_folder.read_description(files[0])["input"]
    with tempfile.TemporaryDirectory() as scratch:
        whole, _ = SampleImages(trained.find(run, None).pipeline, None, scratch).to_compare_on()
    fitted = [np.array(Image.fromarray(x).resize((given["width"], given["height"]))) for x in whole]
    results = [checkpoint.detect(image, threshold=0) for image in fitted + whole]
    expected = [Found(x.boxes, np.array(x.class_names), x.scores) for x in results]

    passed = []
    for file in files:
        pairs = list(zip(expected, found_by_mediapipe(python, file, fitted + whole), strict=True))
        own = export_formats.of_file(file).tolerance
        # MediaPipe's resizing is not quite ours, so whole images differ as much as int8 may.
        resized = export_formats.INT8._replace(least_agreement=0.9)
        passed.append(agrees(f"{file}, at its input size", pairs[: len(fitted)], own))
        passed.append(agrees(f"{file}, on whole images", pairs[len(fitted) :], resized))
    sys.exit(not all(passed))


def found_by_mediapipe(python: str, file: str, images: list[np.ndarray]) -> list[Found]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.npy") for number in range(len(images))]
        for path, image in zip(paths, images, strict=True):
            np.save(path, image)
        script = Path(__file__).with_name("mediapipe_detects.py")
        printed = subprocess.check_output([*OFFLINE, python, script, file, *paths])
    return [
        Found(
            np.reshape([row["box"] for row in rows], (-1, 4)),
            np.array([row["name"] for row in rows], str),
            np.array([row["score"] for row in rows]),
        )
        for rows in json.loads(printed)
    ]


def agrees(
    title: str, pairs: list[tuple[Found, Found]], tolerance: export_formats.Tolerance
) -> bool:
    result = Agreement(tolerance._replace(corner_pixels=tolerance.corner_pixels + ROUNDED_PIXELS))
    for expected, found in pairs:
        result.add(expected, found)
    hits, reverse = result.in_export, result.in_checkpoint
    print(
        f"{title}: MediaPipe finds {sum(hits)} of the checkpoint's {len(hits)} detections, "
        f"and the checkpoint {sum(reverse)} of its {len(reverse)}."
    )
    return bool(hits) and result.holds


if __name__ == "__main__":
    main(*sys.argv[1:])
