import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.data.annotations import AnnotatedImage
from object_detection.data.records import writing

RAMP = np.tile(np.linspace(0, 255, 32).astype(np.uint8), (16, 1))


def saved(mode, kind):
    picture = Image.fromarray(RAMP.astype(np.uint16) * 257 if mode == "I;16" else RAMP)
    data = io.BytesIO()
    picture.convert(mode).save(data, kind)
    return data.getvalue()


def encoded(content):
    example = writing.to_example(AnnotatedImage("a", 32, 16, content=content), {})
    return example.features.feature["image/encoded"].bytes_list.value[0]


@pytest.mark.parametrize(
    ("mode", "kind", "is_kept"),
    [
        *((mode, "JPEG", True) for mode in ("RGB", "L")),
        *((mode, "PNG", True) for mode in ("RGB", "RGBA", "P", "LA")),
        ("CMYK", "JPEG", False),
        ("I;16", "PNG", False),
        ("I;16", "TIFF", False),
        *(("RGB", kind, False) for kind in ("BMP", "GIF", "WEBP", "TIFF")),
    ],
)
def test_every_kind_of_image_decodes_and_plain_ones_are_not_re_encoded(mode, kind, is_kept):
    content = saved(mode, kind)
    written = encoded(content)
    assert (written == content) == is_kept
    pixels = tf.io.decode_image(written, channels=3).numpy()
    np.testing.assert_allclose(pixels, np.dstack([RAMP] * 3), atol=8)


def test_a_png_without_its_last_chunk_is_mended():
    pixels = tf.io.decode_png(encoded(saved("L", "PNG")[:-12]))
    np.testing.assert_array_equal(pixels[..., 0], RAMP)


def test_large_records_become_numbered_shards(tmp_path):
    example = writing.to_example(AnnotatedImage("a", 32, 16, content=saved("L", "PNG")), {})
    shards = writing.write_records(tmp_path / "train.record", [example] * 2, shard_bytes=1)
    assert [shard.name for shard in shards] == [f"train.record-0000{i}-of-00002" for i in (0, 1)]
    assert sorted(tmp_path.iterdir()) == shards
