"""Every option keeps boxes, masks and keypoints on their objects.

Each object is also painted into an additional channel of its own. Those channels move with the
image and escape the colour steps, so they show where an object's pixels really went.
"""

import functools

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from hypothesis import strategies as st

from object_detection.builders import preprocessor_builder
from object_detection.core.types import Instances, Sample
from object_detection.data.augment import autoaugment
from object_detection.data.augment.draws import Draws
from object_detection.protos.preprocessor_pb2 import PreprocessingStep

BOXES = np.float32([[0.05, 0.1, 0.45, 0.4], [0.15, 0.55, 0.6, 0.95], [0.65, 0.2, 0.95, 0.7]])
# An object fills its box, but for a hole in the top right. These points, within the box, are on it.
KEYPOINTS = np.float32([[0.25, 0.25], [0.75, 0.75]])
ALL_NAMES = [field.name for field in PreprocessingStep.DESCRIPTOR.fields]
SETTINGS = {
    "random_horizontal_flip": "keypoint_flip_permutation: [1, 0]",
    "random_vertical_flip": "keypoint_flip_permutation: [1, 0]",
    "normalize_image": "original_maxval: 255 target_minval: 5 target_maxval: 250",
    "subtract_channel_mean": "means: [9, 9, 9, 1, 1, 1]",
    "resize_image": "new_height: 90 new_width: 170",
    "random_resize_method": "target_height: 150 target_width: 80",
    "random_crop_image": "min_object_covered: 0.2",
    "random_absolute_pad_image": "max_height_padding: 60 max_width_padding: 40",
    "random_downscale_to_target_pixels": "min_target_pixels: 6000 max_target_pixels: 15000",
    "random_scale_crop_and_pad_to_square": "output_size: 128 scale_min: 0.6",
    "random_self_concat_image": "concat_vertical_probability: 0.6 concat_horizontal_probability: 1",
    "drop_label_probabilistically": "label: 2",
    "remap_labels": "original_labels: 1 new_label: 3",
    "autoaugment_image": "policy_name: 'v1'",
    "random_affine": "output_height: 120 output_width: 160 min_scale: 0.7 max_translation: 0.3",
    # The four parts show the same objects here, so none may be dropped while it is in view.
    "random_mosaic": "output_height: 160 output_width: 128 min_scale: 0.7 overlap_thresh: 0",
}


def scene(height, width):
    masks = np.zeros((3, height, width), np.uint8)
    edges = np.round(BOXES * ([height, width] * 2)).astype(int)
    for mask, (top, left, bottom, right) in zip(masks, edges, strict=True):
        mask[top:bottom, left:right] = 1
        mask[top + 5 : (top + bottom) // 2, (left + right) // 2 : right - 5] = 0
    boxes = np.float32(edges / ([height, width] * 2))
    keypoints = boxes[:, None, :2] + KEYPOINTS * (boxes[:, None, 2:] - boxes[:, None, :2])
    painted = masks.transpose(1, 2, 0) * 255
    return np.concatenate([painted, painted], axis=2), boxes, masks, keypoints


def traced(step):
    specs = [
        tf.TensorSpec([None, None, 6], tf.uint8),
        tf.TensorSpec([None, 4]),
        tf.TensorSpec([None, None, None], tf.uint8),
        tf.TensorSpec([None, 2, 2]),
        tf.TensorSpec([], tf.int64),
    ]

    @tf.function(input_signature=specs, autograph=False)
    def run(image, boxes, masks, keypoints, seed):
        numbers = tf.range(tf.shape(boxes)[0])
        ids, no = tf.cast(numbers, tf.float32), numbers < 0
        found = Instances(boxes, numbers, ids, no, no, no, ids, masks=masks, mask_weights=ids)
        found = found._replace(keypoints=keypoints, keypoint_visibilities=keypoints[..., 0] >= 0)
        return step(Sample(image, found, tf.constant("")), Draws(seed, 0))

    return lambda *inputs: tf.nest.map_structure(
        lambda field: None if field is None else field.numpy(), run(*inputs)
    )


@functools.cache
def option(name):
    config = text_format.Parse(f"{name} {{ {SETTINGS.get(name, '')} }}", PreprocessingStep())
    return traced(preprocessor_builder.build([config]))


def near(mask, pixels):
    """The pixels within `pixels` of `mask`."""
    padded = np.pad(mask, pixels)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * pixels + 1,) * 2)
    return windows.any(axis=(2, 3))


def assert_together(sample, *, tight=True, slack=2.5, in_pixels=False):
    found, size = sample.instances, np.array(sample.image.shape[:2])
    scale = np.ones(2) if in_pixels else size
    assert found.masks.shape[1:] == sample.image.shape[:2]
    np.testing.assert_array_equal(found.weights, found.area)
    np.testing.assert_array_equal(found.weights, found.mask_weights)
    np.testing.assert_array_equal(np.isnan(found.keypoints[..., 0]), ~found.keypoint_visibilities)
    for id_ in set(found.weights):
        painted = sample.image[..., 3 + int(id_)] > 190
        masked = found.masks[found.weights == id_].any(axis=0)
        assert not (painted & ~near(masked, 2)).any()
        assert (masked & ~near(painted, 2)).sum() <= 2 * size.max()  # A sliver can blur away.
    for box, mask, points in zip(found.boxes, found.masks, found.keypoints, strict=True):
        box, pixels = box.reshape(2, 2) * scale, np.argwhere(mask)
        assert (box[0] >= 0).all() and (box[0] < box[1]).all() and (box[1] <= size + 1e-3).all()
        assert (pixels >= box[0] - slack).all() and (pixels + 1 <= box[1] + slack).all()
        if tight and (box[1] - box[0] > slack).all():
            np.testing.assert_allclose([pixels.min(0), pixels.max(0) + 1], box, atol=slack)
        for point in points[~np.isnan(points[:, 0])] * scale:
            assert near(mask, 1)[tuple(np.minimum(point.astype(int), size - 1))]


@pytest.mark.parametrize("name", ALL_NAMES)
@hypothesis.settings(max_examples=6, database=None)
@hypothesis.given(st.integers(100, 150), st.integers(100, 150), st.integers(0, 2**40))
def test_every_option_moves_boxes_masks_and_keypoints_with_the_image(name, height, width, seed):
    sample = option(name)(*scene(height, width), seed)
    assert_together(
        sample,
        tight=name != "autoaugment_image",  # The box around a turned box is loose.
        in_pixels=name == "scale_boxes_to_pixel_coordinates",
        slack=3.5 if "scale" in name else 2.5,
    )


@pytest.mark.parametrize("name", ALL_NAMES)
def test_every_option_takes_an_image_without_objects(name):
    image, *objects = scene(7, 9)
    for seed in range(8):
        sample = option(name)(image, *(field[:0] for field in objects), seed)
        assert sample.instances.boxes.shape == (0, 4)
        assert sample.instances.masks.shape == (0, *sample.image.shape[:2])
        assert sample.image.size and np.isfinite(sample.image).all()


@pytest.mark.parametrize(
    "name", [name for name in autoaugment.OPERATIONS if name.startswith(("rot", "she", "tra"))]
)
def test_autoaugment_moves_everything_in_each_geometric_operation(name):
    policy = [[(name, 3.0, 1 if name.startswith("translate") else 8)]]
    run = traced(functools.partial(autoaugment.apply_policy, policy=policy))
    image, boxes, masks, keypoints = scene(110, 140)
    for seed in range(4):
        sample = run(image, boxes, masks, keypoints, seed)
        assert_together(sample, tight=name in ("translate_x", "translate_y"))
        assert not np.allclose(sample.instances.keypoints, keypoints, atol=0.01)
        assert sample.instances.keypoint_visibilities.any()
        assert np.array_equal(sample.instances.boxes, boxes) == name.endswith("in_boxes")


@pytest.mark.parametrize("angles", ["max_rotation_degrees: 180", "max_shear_degrees: 20"])
def test_a_turn_or_shear_moves_everything_to_the_output_size(angles):
    text = f"random_affine {{ output_height: 130 output_width: 90 min_scale: 0.8 {angles} }}"
    run = traced(preprocessor_builder.build([text_format.Parse(text, PreprocessingStep())]))
    for seed in range(4):
        sample = run(*scene(110, 140), seed)
        assert sample.image.shape == (130, 90, 6) and sample.image.dtype == np.uint8
        assert sample.instances.keypoint_visibilities.any()
        assert_together(sample, tight=False)


def test_the_check_notices_a_step_that_forgets_a_part():
    still = option("adjust_gamma")(*scene(100, 120), 0)
    found = still.instances
    for forgetful in (
        still._replace(image=still.image[:, ::-1]),
        still._replace(instances=found._replace(boxes=found.boxes + 0.04)),
        still._replace(instances=found._replace(keypoints=1 - found.keypoints)),
    ):
        with pytest.raises(AssertionError):
            assert_together(forgetful)
