import io

import numpy as np
import pytest
from PIL import Image

from object_detection.data import annotations
from object_detection.data.annotations import pictures

CAT = ("cat", 0.1, 0.1, 0.8, 0.5)


def test_a_cut_jpeg_is_named_and_still_counted(folder):
    noise = np.random.default_rng(0).integers(0, 255, (100, 200, 3), np.uint8)
    data = io.BytesIO()
    Image.fromarray(noise).save(data, "JPEG")
    folder.write("a.jpg", data.getvalue()[: data.tell() // 2])
    folder.voc("a.xml")
    assert "a.jpg: The image cannot be read" in folder.errors()
    assert annotations.survey(folder.path).objects == 1


def test_an_image_over_the_pixel_limit_is_refused_by_its_header(folder):
    folder.write("a.ppm", b"P6 20000 20000 255 ")
    folder.voc("a.xml")
    assert "170,000,000 pixels" in folder.errors()


@pytest.mark.parametrize(
    ("size", "box"),
    [((200, 100), (0, 0, 50, 20)), ((100, 200), (80, 0, 100, 50)), ((50, 100), (40, 0, 50, 25))],
    ids=["stored", "upright", "upright and resized"],
)
def test_the_annotated_size_decides_and_boxes_land_on_the_object(folder, size, box):
    picture, exif = Image.new("L", (200, 100)), Image.Exif()
    picture.paste(255, (0, 0, 50, 20))
    exif[0x0112] = 6
    folder.voc("a.xml", [("cat", *box)], size)
    picture.save(folder.path / "a.jpg", exif=exif)
    (image,) = folder.read()["train"]
    written = Image.open(io.BytesIO(pictures.encode_for_record(image).data))
    assert written.size == (image.width, image.height)
    assert written.getexif().get(0x0112) == (None if image.upright else 6)
    ymin, xmin, ymax, xmax = np.multiply(image.objects[0].box, written.size[::-1] * 2).round()
    assert written.point(lambda value: 255 * (value > 127)).getbbox() == (xmin, ymin, xmax, ymax)


@pytest.mark.parametrize(("size", "orientation"), [((200, 100), 3), ((200, 200), 6)])
def test_where_size_cannot_decide_stored_pixels_are_used(folder, size, orientation):
    folder.image("a.jpg", size, orientation=orientation)
    folder.voc("a.xml", size=size)
    assert not folder.read()["train"][0].upright
    assert "EXIF" in folder.warnings and "a.jpg" in folder.warnings
    assert folder.read(upright=True)["train"][0].upright


def test_nan_is_dropped_and_an_overshoot_is_clipped(folder):
    boxes = [("lost", "nan", 1, 5, 5), ("cat", -2, 10, 202, 80), ("gone", 300, 1, 310, 5)]
    folder.voc("a.xml", boxes)
    assert folder.boxes() == [("cat", 0.1, 0, 0.8, 1)]
    assert "NaN or infinite coordinate: 1 (lost in" in folder.warnings
    assert "clipped to their image: 1" in folder.warnings
    assert "outside their image: 1" in folder.warnings


def test_swapped_corners_work_and_an_empty_box_is_dropped(folder):
    folder.image("a.jpg")
    folder.voc("a.xml", [("cat", 100, 10, 20, 80), ("cat", 20, 80, 100, 10), ("cat", 5, 1, 5, 9)])
    assert folder.boxes() == [CAT, CAT]
    doubled, warning = sorted(folder.warnings.splitlines(), key=lambda line: "in order" in line)
    assert "double another of their class: 1" in doubled
    assert "in order: 2" in warning and "no area: 1" in warning and "a.xml" in warning


def test_crowded_images_keep_every_object(folder):
    folder.voc("a.xml", [("cat", 1, 1, 5, 5)] * 260)
    assert len(folder.boxes()) == 260
    assert "would lose 160" in folder.warnings and "max_number_of_boxes" in folder.warnings


@pytest.mark.parametrize(
    ("size", "box", "warning"),
    [
        ((400, 200), (40, 20, 200, 160), "resized"),
        ((64, 64), (20, 10, 100, 80), "size is wrong"),
        ((200, 100), (0.1, 0.1, 0.5, 0.8), "fractions"),
    ],
)
def test_boxes_follow_the_size_that_they_were_drawn_on(folder, size, box, warning):
    folder.image("a.jpg")
    folder.voc("a.xml", [("cat", *box)], size)
    assert folder.boxes() == [CAT]
    assert warning in folder.warnings


def test_an_image_that_was_turned_since_stops(folder):
    folder.image("a.jpg")
    folder.voc("a.xml", [("cat", 10, 20, 80, 190)], (100, 200))
    assert "100x200, but the image is 200x100" in folder.errors()


def test_names_are_tidied_but_not_merged(folder):
    names = ["Cat", "cat", "e\u0301 \t x", "é x", ""]
    folder.voc("a.xml", [(name, 1, 1, 5, 5) for name in names])
    assert [box[0] for box in folder.boxes()] == ["Cat", "cat", "é x", "é x"]
    assert "'Cat' and 'cat'" in folder.warnings and "no class name: 1" in folder.warnings
