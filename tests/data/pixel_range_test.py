import io

import cv2
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.core.errors import InputError
from object_detection.data import convert, images, pixel_range
from object_detection.data.pixel_range import Levels, PixelRange
from object_detection.data.records import tfrecord
from object_detection.data.records.decoding import Decoder

RAMP = np.tile(np.linspace(0, 1, 64), (48, 1))
EVERY_VALUE = np.arange(65536, dtype=np.uint16).reshape(256, 256)


def png(values):
    return cv2.imencode(".png", values)[1].tobytes()


def with_strays(values):
    values[0, :2], values[5, 5] = 0, 65535
    return values


@pytest.mark.parametrize(
    ("pictures", "expected"),
    [
        ([np.uint16(60 + RAMP * 900)], (0, 1023)),
        ([np.uint16(400 + RAMP * 3200)], (0, 4095)),
        ([np.uint16(RAMP * 40000)], (0, 65535)),
        ([np.uint16(100 + RAMP * 20) * 257], (0, 65535)),
        ([np.uint16(7000 + RAMP * 250), np.uint16(7100 + RAMP * 250)], (7000, 7350)),
        ([with_strays(np.uint16(7000 + RAMP * 250))], (7000, 7250)),
        ([np.float32(0.25 + RAMP / 2)], (0, 1)),
        ([np.where(RAMP[0, 9] == RAMP, np.nan, RAMP * 60 - 20)], (-20, 40)),
        ([np.full((4, 4), 500, np.uint16)], (500, 1000)),
    ],
    ids=["10", "12", "16", "8 as 16", "thermal", "dead pixels", "unit", "celsius", "blank"],
)
def test_the_range_fits_the_data(pictures, expected):
    assert pixel_range.fitting(map(Levels.of, pictures)) == expected


def test_a_sensors_whole_range_keeps_the_top_bits():
    np.testing.assert_array_equal(pixel_range.TOP_BYTE.scale(EVERY_VALUE), EVERY_VALUE >> 8)
    assert PixelRange(100, 612).scale(np.array([0, 101, 102, 611, 9e9])).tolist() == [
        0,
        0,
        1,
        255,
        255,
    ]


@pytest.mark.parametrize("values", [(5, 5), (9, 1), (0, np.inf), (np.nan, 1), (0, np.nan)])
def test_what_is_no_range_is_refused(values):
    with pytest.raises(InputError, match="black below white"):
        PixelRange.checked(*values, place="here")


def test_graphs_scale_every_value_as_numpy_does():
    rng = np.random.default_rng(0)
    for black, span in [(0, 4095), (7000, 49 * 256), *rng.uniform(1, 30000, (4, 2))]:
        scaling = PixelRange.checked(black, black + span, "")
        decoded = tf.function(images.decode_image, autograph=False)(
            tf.constant(png(EVERY_VALUE)), scaling
        )
        np.testing.assert_array_equal(decoded, np.dstack([scaling.scale(EVERY_VALUE)] * 3))


def test_a_range_leaves_eight_bit_images_alone(raw_records):
    grey = np.uint8(RAMP * 255)
    sample = Decoder(pixel_range=PixelRange(0, 1023))(raw_records.example(encoded=[png(grey)]))
    np.testing.assert_array_equal(sample.image[..., 0], grey)


def test_a_sixteen_bit_mask_of_ones_is_not_empty():
    mask = np.uint16(RAMP > 0.5)
    np.testing.assert_array_equal(images.decode_mask(png(mask))[..., 0], mask)


@pytest.fixture
def converted(tmp_path):
    """Converts arrays, and returns the findings and each one's record."""

    def run(arrays, **options):
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / "in/classes.txt").write_text("spot\n")
        for name, values in arrays.items():
            Image.fromarray(values).save(tmp_path / "in" / name)
            (tmp_path / "in" / name).with_suffix(".txt").write_text("0 0.5 0.5 0.5 0.5\n")
        done = convert.convert(tmp_path / "in", tmp_path / "out", val_fraction=0, **options)
        return done.findings, [row.content for row in tfrecord.read(done.records["train"])]

    return run


def stored(record):
    (encoded,) = (
        tf.train.Example.FromString(record).features.feature["image/encoded"].bytes_list.value
    )
    return np.asarray(Image.open(io.BytesIO(encoded)))


def test_twelve_bit_images_keep_their_contrast_and_the_scaling_is_stated(converted):
    findings, (record,) = converted({"a.png": np.uint16(np.where(RAMP > 0.5, 3600, 400))})
    assert np.unique(stored(record)).tolist() == [25, 225]
    assert "0 (black) to 4095 (white)" in " ".join(findings.notes) and not findings.warnings


def test_images_in_different_units_are_named_as_they_come_out_flat(converted):
    arrays = {"twelve.tif": np.uint16(RAMP * 4095), "float.tif": np.float32(RAMP)}
    findings, _ = converted(arrays | {"thermal.tif": np.uint16(7000 + RAMP * 250)})
    (warning,) = findings.warnings
    assert "flat" in warning and ": 2 (" in warning and "twelve.tif" not in warning
    assert "float.tif has values from 0 to 1" in warning and "thermal.tif" in warning


def test_records_of_another_range_are_brought_to_the_models(converted):
    values, photo = np.uint16(1000 + RAMP * 1000), np.uint8(RAMP * 255)
    _, (deep, plain) = converted({"a.png": values, "b.png": photo}, pixel_range=(1000, 2024))
    np.testing.assert_array_equal(stored(deep), (values - 1000) // 4)
    decoder = Decoder(pixel_range=PixelRange(0, 4095))
    np.testing.assert_allclose(decoder(deep).image[..., 0], values >> 4, atol=1)
    np.testing.assert_array_equal(decoder(plain).image[..., 0], photo)


def test_further_pages_are_counted_and_named(converted, tmp_path):
    pages = [Image.fromarray(np.uint8(RAMP * 255))] * 2
    converted({"stack.tif": np.uint8(RAMP)})
    pages[0].save(tmp_path / "in/stack.tif", save_all=True, append_images=pages)
    (warning,) = converted({})[0].warnings
    assert "only the first is read: 1 (" in warning and "stack.tif" in warning


def test_a_tile_is_scaled_as_the_whole_image_is(raw_records):
    values = np.uint16(RAMP * 1023)
    tile = Decoder(pixel_range=PixelRange(0, 1023)).window(
        raw_records.example(encoded=[png(values)]),
        lambda found, _: (tf.constant([4, 8]), tf.constant([16, 32]), found),
    )
    np.testing.assert_array_equal(tile.image[..., 0], values[4:20, 8:40] >> 2)
