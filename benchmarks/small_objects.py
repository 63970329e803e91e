"""Draws 4K images with shapes of about 20 pixels, as a COCO folder with three splits.

python benchmarks/small_objects.py FOLDER
"""

import argparse
import json
from pathlib import Path

from object_detection.data import drawn

HEIGHT, WIDTH, SIDE = 2160, 3840, 20
IMAGES = {"train": 24, "val": 2, "test": 6}


def write_split(folder: Path, count: int, seed: int) -> None:
    folder.mkdir(parents=True)
    sides = (SIDE / HEIGHT, SIDE / HEIGHT)
    pictures = drawn.images(count, size=(HEIGHT, WIDTH), max_objects=80, sides=sides, seed=seed)
    images, annotations = [], []
    for number, image in enumerate(pictures):
        (folder / image.name).write_bytes(image.content)
        images.append({"id": number, "file_name": image.name, "height": HEIGHT, "width": WIDTH})
        for item in image.objects:
            top, left, bottom, right = item.box
            box = left * WIDTH, top * HEIGHT, (right - left) * WIDTH, (bottom - top) * HEIGHT
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": drawn.SHAPES.index(item.name) + 1,
                    "bbox": [round(value) for value in box],
                }
            )
    categories = [{"id": id_, "name": name} for id_, name in enumerate(drawn.SHAPES, 1)]
    content = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "annotations.json").write_text(json.dumps(content))
    print(f"{folder}: {count} images, {len(annotations)} objects")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    for seed, (split, count) in enumerate(IMAGES.items()):
        write_split(root / split, count, seed)


if __name__ == "__main__":
    main()
