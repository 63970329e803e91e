import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from object_detection.data import images

ROWS, COLUMNS = np.mgrid[:24, :35]
PICTURE = Image.fromarray(np.uint8(np.dstack([ROWS * 10, COLUMNS * 7, 200 - ROWS * 4])))


def saved(picture, kind, **options):
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def with_orientation(orientation, picture=PICTURE, kind="JPEG", endian=">"):
    exif = Image.Exif()
    exif.endian = endian
    exif[0x0112] = orientation
    return saved(picture, kind, exif=exif.tobytes(), quality=98)


def assert_close(ours, picture):
    expected = np.asarray(picture.convert("RGB"))
    assert ours.dtype == tf.uint8 and ours.shape == expected.shape
    assert np.abs(ours.numpy().astype(int) - expected).mean() < 2.5


@pytest.mark.parametrize(
    "case",
    [
        "JPEG:RGB",
        "JPEG:L",
        "JPEG:CMYK",
        "PNG:RGB",
        "PNG:RGBA",
        "PNG:L",
        "PNG:LA",
        "PNG:P",
        "PNG:1",
        "GIF:P",
        "GIF:L",
        "BMP:RGB",
        "BMP:RGBA",
        "BMP:L",
        "BMP:P",
        "WEBP:RGB",
    ],
)
def test_every_format_decodes_by_content(case):
    kind, mode = case.split(":")
    encoded = saved(PICTURE.convert(mode), kind, quality=98)
    assert_close(images.decode_image(encoded), Image.open(io.BytesIO(encoded)))


def test_sixteen_bits_are_scaled_to_eight():
    grey = PICTURE.convert("L")
    encoded = saved(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), "PNG")
    assert_close(images.decode_image(encoded), grey)


def test_an_animation_gives_its_first_frame():
    first = PICTURE.convert("P")
    encoded = saved(first, "GIF", save_all=True, append_images=[ImageOps.flip(first)])
    assert_close(images.decode_image(encoded), first)


def test_half_a_jpeg_is_an_error():
    encoded = saved(PICTURE.resize((200, 200)), "JPEG")
    with pytest.raises(tf.errors.InvalidArgumentError):
        images.decode_image(encoded[: len(encoded) // 2])


@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_agree_with_pillow(orientation, endian):
    encoded = with_orientation(orientation, endian=endian)
    assert images.exif_orientation(encoded) == orientation
    upright = images.upright(images.decode_image(encoded), tf.constant(orientation))
    assert_close(upright, ImageOps.exif_transpose(Image.open(io.BytesIO(encoded))))


@pytest.mark.parametrize(
    ("encoded", "annotated", "expected"),
    [
        (with_orientation(6), (35, 24), PICTURE.rotate(-90, expand=True)),
        (with_orientation(8, kind="PNG"), (35, 24), PICTURE.rotate(90, expand=True)),
        (with_orientation(6), (24, 35), PICTURE),
        (with_orientation(6), (1, 1), PICTURE),
        (with_orientation(3), (35, 24), PICTURE),
        (with_orientation(6, PICTURE.crop((0, 0, 24, 24))), (24, 24), PICTURE.crop((0, 0, 24, 24))),
        (saved(PICTURE, "PNG"), (35, 24), PICTURE),
    ],
    ids=["upright", "png", "stored", "no size", "half turn", "square", "no exif"],
)
def test_the_annotated_size_decides(encoded, annotated, expected):
    assert_close(images.decode_as_annotated(encoded, tf.constant(annotated)), expected)
