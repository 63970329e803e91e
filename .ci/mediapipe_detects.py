"""Prints, as JSON, what MediaPipe's ObjectDetector finds in each image. It needs only MediaPipe.

python .ci/mediapipe_detects.py FILE.tflite IMAGE.npy...
"""

import json
import sys

import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision


def main(model: str, *paths: str) -> None:
    options = vision.ObjectDetectorOptions(BaseOptions(model_asset_path=model))
    with vision.ObjectDetector.create_from_options(options) as detector:
        images = (mediapipe.Image(mediapipe.ImageFormat.SRGB, np.load(path)) for path in paths)
        print(json.dumps([rows_of(detector.detect(image)) for image in images]))


def rows_of(result: vision.ObjectDetectorResult) -> list[dict[str, object]]:
    """Detections with the same box come as one, with several categories."""
    rows = []
    for detection in result.detections:
        box = detection.bounding_box
        corners = [box.origin_y, box.origin_x, box.origin_y + box.height, box.origin_x + box.width]
        for category in detection.categories:
            rows.append({"name": category.category_name, "score": category.score, "box": corners})
    return rows


if __name__ == "__main__":
    main(*sys.argv[1:])
