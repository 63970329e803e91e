"""Pixels of every depth and layout, from files that other libraries wrote."""

import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from object_detection.core.errors import InputError
from object_detection.data.annotations import AnnotatedImage, pictures
from object_detection.data.pixel_range import PixelRange

BANDS = np.random.default_rng(0).integers(0, 4096, (12, 20, 5), np.uint16)
GREY, RGB = BANDS[..., 0], BANDS[..., :3]
PHOTO = Image.fromarray(np.uint8(RGB >> 4))


def by_opencv(values, suffix):
    order = [2, 1, 0, 3][: values.shape[2]] if values.ndim == 3 else slice(None)
    return cv2.imencode(suffix, values[..., order])[1].tobytes()


def tiff(values, **options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, values, **options)
    return stream.getvalue()


def saved(picture, kind, **options):
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def read(content):
    return pictures.read(io.BytesIO(content), "a file")


DEEP_FILES = {
    "grey png": (by_opencv(GREY, ".png"), GREY),
    "rgb png": (by_opencv(RGB, ".png"), RGB),
    "rgba png": (by_opencv(BANDS[..., :4], ".png"), RGB),
    "pgm": (by_opencv(GREY, ".pgm"), GREY),
    "ppm": (by_opencv(RGB, ".ppm"), RGB),
    "lzw tiff": (by_opencv(RGB, ".tif"), RGB),
    "float rgb tiff": (tiff(np.float32(RGB), photometric="rgb"), RGB),
    "double tiff": (tiff(np.float64(GREY), bigtiff=True), GREY),
    "signed tiff": (tiff(np.int16(GREY) - 1024, byteorder=">"), np.int16(GREY) - 1024),
    "planar tiff": (tiff(RGB.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"), RGB),
    "inverted tiff": (tiff(65535 - GREY, photometric="miniswhite"), GREY),
    "turned tiff": (tiff(np.rot90(GREY), extratags=[(274, "H", 1, 6)]), GREY),
}


@pytest.mark.parametrize("kind", DEEP_FILES)
def test_deep_files_keep_every_bit_until_they_are_scaled(kind):
    content, values = DEEP_FILES[kind]
    np.testing.assert_array_equal(read(content).values, values)
    header = pictures.inspect(io.BytesIO(content), decode=True)
    assert header[:3] == (20, 12, 1) and header.levels.extreme == (values.min(), values.max())

    image = AnnotatedImage("a", 20, 12, content=content)
    written = pictures.encode_for_record(image, PixelRange(0, 4095)).data
    np.testing.assert_array_equal(Image.open(io.BytesIO(written)), values.clip(0) >> 4)


def test_without_a_range_integers_keep_their_top_byte_and_floats_their_whole_part():
    np.testing.assert_array_equal(read(by_opencv(RGB * 16, ".png")).rgb(), RGB >> 4)
    floats = np.float32([[-3, 0.9, 17.9, 254.9, 300]])
    assert read(tiff(floats)).rgb()[0, :, 0].tolist() == [0, 0, 17, 254, 255]


def test_a_maps_mark_for_no_data_is_black_and_does_not_count():
    heights = np.int16(GREY) + 100
    heights[:6] = -9999
    pixels = read(tiff(heights, extratags=[(42113, "s", 0, "-9999")]))
    assert pixels.levels.extreme == (heights[6:].min(), heights[6:].max())
    assert not pixels.rgb(PixelRange(100, 4195))[:6].any()


def pyramid():
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        writer.write(GREY)
        writer.write(GREY[::2, ::2], subfiletype=1)
    return stream.getvalue()


TWO = {"save_all": True, "append_images": [ImageOps.flip(PHOTO)]}
FIVE_BANDS = {"photometric": "minisblack", "planarconfig": "contig"}
PARTLY_READ = {
    **{k: (saved(PHOTO, k, **TWO), pictures.MORE_FRAMES) for k in ("GIF", "PNG", "WEBP", "TIFF")},
    "stack": (tiff(BANDS.transpose(2, 0, 1), photometric="minisblack"), pictures.MORE_FRAMES),
    "five bands": (tiff(BANDS, **FIVE_BANDS), pictures.MORE_BANDS),
    "five bytes": (tiff(np.uint8(BANDS >> 4), **FIVE_BANDS), pictures.MORE_BANDS),
    "alpha": (by_opencv(np.uint8(BANDS[..., :4] >> 4), ".png"), pictures.TRANSPARENCY),
    "opaque alpha": (saved(PHOTO.convert("RGBA"), "PNG"), None),
    "pyramid": (pyramid(), None),
    "phone photo with a second picture": (saved(PHOTO, "MPO", **TWO), None),
}


@pytest.mark.parametrize("kind", PARTLY_READ)
def test_content_that_is_not_read_is_remarked(kind):
    content, remark = PARTLY_READ[kind]
    expected = (remark,) if remark else ()
    assert pictures.inspect(io.BytesIO(content), decode=True).passed_over == expected
    assert read(content).passed_over == expected
    assert read(content).rgb().shape == (12, 20, 3)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_every_orientation_is_turned_as_pillow_turns_it(kind):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        content = saved(PHOTO, kind, exif=exif)
        expected = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
        np.testing.assert_array_equal(read(content).rgb(), expected)


def test_a_phone_photo_with_a_mistyped_tag_and_a_trailer_is_read_upright():
    turn = b"\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"
    resolution_as_text = b"\x01\x1a\0\x02\0\0\0\x03" + b"72\0\0"
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + turn + resolution_as_text + b"\0\0\0\0"
    content = saved(PHOTO, "JPEG", exif=exif) + b"\0\0\0\x18ftypmp42"
    assert read(content).rgb().shape == (20, 12, 3)


def test_a_damaged_deep_file_is_read_or_refused_by_name():
    rng, refused = np.random.default_rng(1), 0
    for content, _ in DEEP_FILES.values():
        for _ in range(40):
            damaged = bytearray(
                content[: rng.choice([len(content), rng.integers(4, len(content))])]
            )
            damaged[rng.integers(min(len(damaged), 200))] = rng.integers(256)
            try:
                assert read(bytes(damaged)).rgb().shape[2] == 3
            except InputError as error:
                refused += error.place == "a file"
    assert refused > 100
