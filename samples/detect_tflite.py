"""Runs a float or int8 TFLite export without TensorFlow or this library, as on a Raspberry Pi.

pip install ai-edge-litert pillow
python samples/detect_tflite.py EXPORT_FOLDER/model.tflite IMAGE
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:  # Older systems have the same class in tflite-runtime.
    from tflite_runtime.interpreter import Interpreter


def main(model_path: str, image_path: str) -> None:
    names = Path(model_path).with_name("labelmap.txt").read_text("utf-8").splitlines()
    wanted = json.loads(Path(f"{model_path}.json").read_text("utf-8"))["input"]
    image = ImageOps.exif_transpose(Image.open(image_path)).convert("RGB")

    size = filled = (wanted["width"], wanted["height"])
    canvas = Image.new("RGB", size)
    if padding := wanted["padding"]:
        scale = min(padding["short_side"] / min(image.size), padding["long_side"] / max(image.size))
        filled = (round(image.width * scale), round(image.height * scale))
        canvas = Image.new("RGB", size, tuple(round(value) for value in padding["color"]))
    canvas.paste(image.resize(filled, Image.Resampling.BILINEAR))
    pixels = np.asarray(canvas)[None]
    if wanted["type"] == "float32":
        pixels = pixels.astype(np.float32) / 127.5 - 1

    interpreter = Interpreter(model_path)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], pixels)
    interpreter.invoke()
    outputs = interpreter.get_output_details()[:4]
    scores, boxes, count, classes = (interpreter.get_tensor(o["index"])[0] for o in outputs)

    # Boxes run from 0 to 1 over the whole input, its padding included.
    to_pixels = np.tile((np.array(image.size) * size / filled)[::-1], 2)
    for row in range(int(count)):
        if scores[row] >= 0.4:
            box = (boxes[row] * to_pixels).round().astype(int).tolist()
            print(f"{names[int(classes[row])]} {scores[row]:.2f} at {box}")


if __name__ == "__main__":
    main(*sys.argv[1:])
