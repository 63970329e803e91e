import numpy as np
import tensorflow as tf

from object_detection.utils import ops

LOWER_RIGHT = [[0.5, 0.5, 1.0, 1.0]]


def test_masks_are_blended_into_their_box(monkeypatch):
    monkeypatch.setattr(ops, "tf", tf.compat.v1)  # As many scripts do.
    pasted = ops.reframe_box_masks_to_image_masks([[[0.0, 1.0], [1.0, 1.0]]], LOWER_RIGHT, 5, 5)
    expected = np.pad([[0, 0.5, 1], [0.5, 0.75, 1], [1, 1, 1]], ((2, 0), (2, 0)))
    np.testing.assert_allclose(pasted[0], expected)


def test_uint8_masks_are_not_blended():
    mask = np.array([[[0, 200], [200, 200]]], np.uint8)
    pasted = ops.reframe_box_masks_to_image_masks(mask, LOWER_RIGHT, 9, 9).numpy()
    assert (pasted.dtype, set(pasted.flat)) == (np.uint8, {0, 200})


def test_no_masks_inside_a_traced_function():
    specs = [
        tf.TensorSpec([None, 3, 3]),
        tf.TensorSpec([None, 4]),
        *[tf.TensorSpec([], tf.int32)] * 2,
    ]
    paste = tf.function(ops.reframe_box_masks_to_image_masks, specs, autograph=False)
    assert paste(tf.zeros([0, 3, 3]), tf.zeros([0, 4]), 4, 6).shape == (0, 4, 6)


def test_only_bfloat16_tensors_of_a_nest_are_widened():
    half, short = tf.constant(1.5, tf.bfloat16), tf.constant(1.5, tf.float16)
    nest = ops.bfloat16_to_float32_nested({"maps": [half, (half, short)], "none": None})
    dtypes = [tensor.dtype for tensor in tf.nest.flatten(nest["maps"])]
    assert dtypes == [tf.float32, tf.float32, tf.float16]
    assert (float(nest["maps"][0]), nest["none"]) == (1.5, None)
