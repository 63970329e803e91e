"""Training crops at the image's own scale."""

import dataclasses
import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.data import drawn
from object_detection.data.augment import frames
from object_detection.data.augment.draws import Draws
from object_detection.data.records import writing
from object_detection.data.records.decoding import Decoder
from object_detection.data.tiles import RandomTile
from object_detection.ops.tiles import Tiling

TILING = Tiling(32, 48, 8)
RANDOM = np.random.default_rng(0)


def reader(decoder, background=0.0):
    @tf.function(autograph=False)
    def read(record, seed):
        return RandomTile(TILING, background)(decoder, record, Draws(seed, 0))

    return lambda record, seed=0: read(tf.constant(record), tf.constant(seed, tf.int64))


@pytest.fixture(scope="module")
def around_objects():
    return reader(Decoder())


def encoded(picture, format, **settings):
    stream = io.BytesIO()
    picture.save(stream, format, **settings)
    return stream.getvalue()


def test_a_crop_holds_one_object_whole_at_its_own_size(raw_records, around_objects):
    boxes = np.array([[0, 0, 6, 10], [100, 150, 112, 156], [195, 291, 200, 300]])
    picture = [raw_records.picture(300, 200)]
    record = raw_records.example([], boxes / [200, 300, 200, 300], [1, 2, 3], encoded=picture)
    places = set()
    for seed in range(30):
        sample = around_objects(record, seed)
        (box,), (row,) = sample.instances.boxes.numpy() * [32, 48, 32, 48], sample.instances.classes
        assert sample.image.shape == (32, 48, 3)
        np.testing.assert_allclose(box[2:] - box[:2], boxes[row, 2:] - boxes[row, :2], atol=1e-3)
        places.add((int(row), *box.round()))
    assert {place[0] for place in places} == {0, 1, 2} and len(places) > 6


def test_some_crops_are_background(raw_records):
    picture = [raw_records.picture(300, 200)]
    record = raw_records.example([], [(0.5, 0.5, 0.52, 0.52)], [1], encoded=picture)
    read = reader(Decoder(), background=0.3)
    assert 18 <= sum(not len(read(record, seed).instances.boxes) for seed in range(100)) <= 40


def test_an_object_far_larger_than_a_tile_fills_it(raw_records, around_objects):
    picture = [raw_records.picture(600, 400)]
    record = raw_records.example([], [(0.1, 0.1, 0.9, 0.9)], [1], encoded=picture)
    np.testing.assert_allclose(around_objects(record).instances.boxes, [[0, 0, 1, 1]], atol=0.04)


def test_a_small_image_keeps_its_scale_and_may_have_no_objects(raw_records, around_objects):
    sample = around_objects(raw_records.example([], [(0, 0, 1, 1)], [1]))  # 12 x 16 pixels.
    np.testing.assert_allclose(sample.instances.boxes, [[0, 0, 12 / 32, 16 / 48]], atol=1e-6)
    assert not sample.image[12:].numpy().any() and sample.image[:12, :16].numpy().any()
    assert around_objects(raw_records.example([], [])).instances.boxes.shape == (0, 4)


def turned_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif.tobytes()


@pytest.mark.parametrize(
    ("mode", "format", "settings"),
    [
        ("RGB", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("RGB", "JPEG", {"exif": turned_exif()}),
        ("L", "JPEG", {}),
        ("CMYK", "JPEG", {}),
        ("RGBA", "PNG", {}),
        ("P", "BMP", {}),
    ],
)
def test_a_window_has_the_pixels_of_the_whole_decode(
    raw_records, around_objects, mode, format, settings
):
    picture = Image.fromarray(RANDOM.integers(0, 256, (9, 12, 3), np.uint8)).resize((120, 90))
    height, width = (120, 90) if "exif" in settings else (90, 120)
    box = np.array([37.5, 21.5, 37 + 31.5, 21 + 47.5]) / [height, width, height, width]
    content = [encoded(picture.convert(mode), format, **settings)]
    record = raw_records.example([], [box], [1], encoded=content, height=[height], width=[width])
    whole = Decoder()(tf.constant(record)).image.numpy().astype(int)
    difference = np.abs(around_objects(record).image.numpy() - whole[37:69, 21:69])
    # JPEG smooths colour between neighbours, which the window's outermost pixels lack.
    assert not difference[1:-1, 1:-1].any() and difference.max() < 16


@pytest.mark.parametrize("png", [True, False])
def test_masks_keypoints_and_channels_are_those_of_a_crop_of_the_whole(png):
    image = next(drawn.images(1, size=(90, 120), max_objects=9, sides=(0.1, 0.2), seed=4))
    example = writing.to_example(image, dict.fromkeys(drawn.SHAPES, 1), masks=True, num_keypoints=3)
    features = example.features.feature
    grey = encoded(Image.fromarray(RANDOM.integers(0, 256, (90, 120), np.uint8)), "PNG")
    features["image/additional_channels/encoded"].bytes_list.value.append(grey)
    if not png:
        values = np.ravel([item.mask for item in image.objects])
        features["image/object/mask"].float_list.value.extend(values.astype(float))
    record = tf.constant(example.SerializeToString())
    decoder = Decoder(masks=True, png_masks=png, num_keypoints=3, additional_channels=1)
    whole = decoder(record)
    size = tf.constant([40, 60])
    corner = tf.minimum(tf.cast(whole.instances.boxes[-1, :2] * [90, 120], tf.int32), [50, 60])

    def choose(found, before):
        moved = frames.moved(found, *map(frames.to_float, (before, -corner, size)))
        return corner, size, frames.in_view(moved)

    part, expected = decoder.window(record, choose), frames.crop(whole, corner, size)
    assert 0 < len(part.instances.boxes) < len(whole.instances.boxes)
    np.testing.assert_array_equal(part.image[..., 3], expected.image[..., 3])
    for name, field in expected.instances._asdict().items():
        np.testing.assert_array_equal(getattr(part.instances, name), field)
    nothing = dataclasses.replace(decoder, num_keypoints=0).window(
        record, lambda found, _: (corner, size, found.select(found.classes < 0))
    )
    assert nothing.instances.masks.shape == (0, 40, 60)
