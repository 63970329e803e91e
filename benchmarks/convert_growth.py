"""Measures how `check` and `convert` grow with the number of images. Needs Linux.

    python benchmarks/convert_growth.py [--sizes 5000 50000] [--formats voc coco yolo csv]

Each command runs once, in its own process, on 16x16 JPEG images with three boxes each.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

CLASSES = ("cat", "dog", "bird")


def write_voc(folder: Path, names: list[str]) -> None:
    box = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>10</xmax><ymax>10</ymax></bndbox>"
    objects = "".join(f"<object><name>{name}</name>{box}</object>" for name in CLASSES)
    size = "<size><width>16</width><height>16</height></size>"
    (folder / "annotations").mkdir()
    for name in names:
        text = f"<annotation><filename>{name}.jpg</filename>{size}{objects}</annotation>"
        (folder / "annotations" / f"{name}.xml").write_text(text)


def write_coco(folder: Path, names: list[str]) -> None:
    def listed(rows):
        for index, row in enumerate(rows):
            file.write("," * (index > 0) + json.dumps(row))

    # Written piece by piece: a child process starts with its parent's peak memory.
    with open(folder / "instances.json", "w") as file:
        file.write('{"images": [')
        size = {"width": 16, "height": 16}
        listed({"id": i, "file_name": f"{name}.jpg", **size} for i, name in enumerate(names))
        file.write('], "annotations": [')
        box = {"bbox": [2, 2, 8, 8], "area": 64, "iscrowd": 0}
        listed(
            {"id": i, "image_id": i // 3, "category_id": i % 3 + 1, **box}
            for i in range(3 * len(names))
        )
        file.write('], "categories": [')
        listed({"id": i, "name": name} for i, name in enumerate(CLASSES, 1))
        file.write("]}")


def write_yolo(folder: Path, names: list[str]) -> None:
    (folder / "data.yaml").write_text(f"train: images\nnames: {list(CLASSES)}\n")
    (folder / "labels").mkdir()
    text = "".join(f"{index} 0.375 0.375 0.5 0.5\n" for index in range(3))
    for name in names:
        (folder / "labels" / f"{name}.txt").write_text(text)


def write_csv(folder: Path, names: list[str]) -> None:
    with open(folder / "labels.csv", "w") as file:
        file.write("filename,width,height,class,xmin,ymin,xmax,ymax\n")
        file.writelines(f"{name}.jpg,16,16,{c},2,2,10,10\n" for name in names for c in CLASSES)


WRITERS = {"voc": write_voc, "coco": write_coco, "yolo": write_yolo, "csv": write_csv}


def measure(images: int, *arguments: object) -> str:
    command = [sys.executable, "-m", "object_detection", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        result = json.loads(process.stdout.read())
        _, _, usage = os.wait4(process.pid, 0)
    if not result["ok"] or (result["images"], result["objects"]) != (images, 3 * images):
        sys.exit(f"Unexpected result: {result}")
    return f"{usage.ru_utime + usage.ru_stime:6.1f} CPU s {usage.ru_maxrss / 1024:5.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50000])
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    args = parser.parse_args()
    jpeg = io.BytesIO()
    Image.new("RGB", (16, 16), "teal").save(jpeg, "JPEG")
    for kind in args.formats:
        for size in args.sizes:
            with tempfile.TemporaryDirectory() as scratch:
                folder, names = Path(scratch, "set"), [f"{i:06d}" for i in range(size)]
                (folder / "images").mkdir(parents=True)
                for name in names:
                    # Bytes after a JPEG's end keep the files from being copies.
                    content = jpeg.getvalue() + name.encode()
                    (folder / "images" / f"{name}.jpg").write_bytes(content)
                WRITERS[kind](folder, names)
                check = measure(size, "check", folder)
                convert = measure(size, "convert", folder, "--out", Path(scratch, "out"))
                print(f"{kind:4} {size:7,}  check {check}  convert {convert}", flush=True)


if __name__ == "__main__":
    main()
