"""Users' runs must open in every later release, so no checkpoint key or shape may change."""

import zlib

import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder

# The number of keys, and a checksum of their names and shapes, as released.
RELEASED = {
    "ssd": (72, 220425147),
    "faster_rcnn": (76, 1110271731),
    "mask_rcnn": (80, 812378408),
    "center_net": (83, 2130813670),
    "yolo": (60, 2826039094),
}


def fingerprint(family, folder):
    model = model_builder.build(testing.tiny_model_config(family), is_training=False)
    keys = tf.train.list_variables(tf.train.Checkpoint(model=model).write(f"{folder}/ckpt"))
    return len(keys), zlib.crc32(repr(sorted(keys)).encode())


@pytest.mark.parametrize("family", RELEASED)
def test_the_keys_are_those_that_were_released(family, tmp_path):
    assert fingerprint(family, tmp_path) == RELEASED[family]
