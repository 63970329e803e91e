"""Detects objects in one image, first from a run's checkpoint and then from its SavedModel.

python samples/detect.py RUN_FOLDER EXPORT_FOLDER IMAGE OUTPUT_IMAGE
"""

from __future__ import annotations

import sys

import tensorflow as tf

from object_detection import inference


def main(run_folder: str, export_folder: str, image_path: str, output_path: str) -> None:
    # `load` takes an export of any format just as well.
    model = inference.load(run_folder)
    result = model.detect(image_path, threshold=0.4)
    for name, score, box in zip(result.class_names, result.scores, result.boxes, strict=True):
        print(f"checkpoint: {name} {score:.2f} at {box.round().astype(int).tolist()}")
    result.draw().save(output_path)

    # A SavedModel needs nothing but TensorFlow. Its boxes run from 0 to 1.
    detect = tf.saved_model.load(f"{export_folder}/saved_model")
    found = {name: value[0].numpy() for name, value in detect(result.image[None]).items()}
    height, width = result.image.shape[:2]
    for row in range(int(found["num_detections"])):
        if (score := found["detection_scores"][row]) >= 0.4:
            name = model.class_names[int(found["detection_classes"][row])]
            box = found["detection_boxes"][row] * [height, width, height, width]
            print(f"saved_model: {name} {score:.2f} at {box.round().astype(int).tolist()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
