"""Draws the files in this folder: python test_data/draw.py [FOLDER]

They are a tiny data set to try commands on. Classes are triangle, circle and square.
"""

from __future__ import annotations

import sys
from pathlib import Path

from object_detection.data import drawn
from object_detection.testing import write_drawn_records


def draw(folder: Path) -> None:
    write_drawn_records(
        folder, train_images=8, val_images=4, size=(96, 128), masks=True, keypoints=True
    )
    (picture,) = drawn.images(1, size=(192, 256), seed=7)
    assert isinstance(picture.content, bytes)
    (folder / "shapes.jpg").write_bytes(picture.content)


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
