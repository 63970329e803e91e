import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection.builders import preprocessor_builder
from object_detection.core.errors import InputError
from object_detection.core.types import Instances, Sample
from object_detection.data.augment import autoaugment
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.policies import POLICIES
from object_detection.protos.preprocessor_pb2 import PreprocessingStep

GREY = np.full((40, 60, 3), 100, np.uint8)
RAMP = np.arange(40 * 60 * 3).reshape(40, 60, 3).astype(np.uint8)


def build(*texts, num_keypoints=0):
    options = [text_format.Parse(text, PreprocessingStep()) for text in texts]
    return preprocessor_builder.build(options, num_keypoints)


def sample(image=GREY, boxes=((0.2, 0.1, 0.6, 0.5),), **fields):
    ones, no = tf.ones(len(boxes)), tf.zeros(len(boxes), tf.bool)
    found = Instances(tf.constant(boxes), tf.range(len(boxes)), ones, no, no, no, ones)
    found = found._replace(**{name: tf.constant(value) for name, value in fields.items()})
    return Sample(tf.constant(image), found, tf.constant(""))


def once(text, **contents):
    return build(text)(sample(**contents), Draws(0, 0))


def many(texts, measure, count=400, **contents):
    """`measure` of the result at each of `count` positions of a stream."""
    step = build(*texts)
    run = tf.function(lambda at: measure(step(sample(**contents), Draws(3, at))), autograph=False)
    return np.array([run(position).numpy() for position in tf.range(count)])


def size(result):
    return tf.shape(result.image)[:2]


def test_every_option_of_the_schema_has_a_row():
    assert set(preprocessor_builder.OPTIONS) == set(PreprocessingStep.DESCRIPTOR.fields_by_name)


def test_the_policies_and_the_operations_name_each_other():
    used = {name for policy in POLICIES.values() for steps in policy for name, _, _ in steps}
    assert used == set(autoaugment.OPERATIONS)


def test_a_flip_renames_keypoints():
    result = once(
        "random_horizontal_flip { probability: 1 keypoint_flip_permutation: [1, 0] }",
        keypoints=[[[0.3, 0.2], [np.nan, np.nan]]],
        keypoint_visibilities=[[True, False]],
        keypoint_depths=[[5.0, 0.0]],
    ).instances
    np.testing.assert_allclose(result.boxes, [[0.2, 0.5, 0.6, 0.9]])
    np.testing.assert_allclose(result.keypoints, [[[np.nan, np.nan], [0.3, 0.8]]])
    assert result.keypoint_visibilities.numpy().tolist() == [[False, True]]
    assert result.keypoint_depths.numpy().tolist() == [[0, 5]]


@pytest.mark.parametrize(
    "text", ["random_vertical_flip {}", "random_rotation90 { keypoint_rot_permutation: [1, 2] }"]
)
def test_a_permutation_must_fit_the_keypoints(text):
    with pytest.raises(InputError, match="has 2 keypoints"):
        build(text, num_keypoints=2)


def test_the_quarter_turn_is_anticlockwise():
    result = once("random_rotation90 { probability: 1 }", image=RAMP)
    np.testing.assert_array_equal(result.image, np.rot90(RAMP))


def test_steps_draw_independently_with_their_probability():
    flips = ["random_horizontal_flip { probability: 0.25 }", "random_vertical_flip {}"]
    flipped = many(flips, lambda result: result.instances.boxes[0, :2] > 0.3)
    np.testing.assert_allclose(flipped.mean(axis=0), [0.5, 0.25], atol=0.07)
    assert flipped.all(axis=1).mean() == pytest.approx(0.125, abs=0.05)


def test_a_crop_keeps_to_its_limits_and_is_skipped_by_random_coef():
    crop = """random_crop_image { min_object_covered: 0 min_area: 0.2 max_area: 0.5
        min_aspect_ratio: 1 max_aspect_ratio: 2 random_coef: 0.3 }"""
    sizes = many([crop], size)
    skipped = (sizes == [40, 60]).all(axis=1)
    assert skipped.mean() == pytest.approx(0.3, abs=0.07)
    height, width = sizes[~skipped].T
    assert 0.19 < (height * width / 2400).min() < 0.25 < 0.45 < (height * width / 2400).max() < 0.51
    assert 0.95 < (width / height).min() < 1.1 < 1.9 < (width / height).max() < 2.05


@pytest.mark.parametrize(("clip", "right"), [("true", 1.0), ("false", 1.5)])
def test_a_crop_drops_by_overlap_and_clips_if_asked(clip, right):
    # Every window is 40 pixels square, so it holds 2/3 of a box as wide as the image.
    crop = "random_crop_to_aspect_ratio { overlap_thresh: %s clip_boxes: %s }"
    kept = once(crop % (0.6, clip), boxes=[(0.0, 0.0, 1.0, 1.0)]).instances.boxes[0]
    assert float(kept[3] - kept[1]) == pytest.approx(right)
    assert not len(once(crop % (0.7, clip), boxes=[(0.0, 0.0, 1.0, 1.0)]).instances.boxes)


@pytest.mark.parametrize("name", ["crop_fixed", "crop_pad_fixed"])
def test_fixed_aspect_ratios_hold(name):
    height, width = many([f"ssd_random_{name}_aspect_ratio {{ aspect_ratio: 2 }}"], size, 40).T
    np.testing.assert_allclose(width, 2 * height, atol=1)


@pytest.mark.parametrize(
    ("setting", "fill"), [("pad_color: [7, 200, 255]", [7, 200, 255]), ("", 100)]
)
def test_padding_has_its_colour_or_the_mean(setting, fill):
    limits = "min_image_height: 50 min_image_width: 70 max_image_height: 50 max_image_width: 70"
    image = once(f"random_pad_image {{ {limits} {setting} }}").image.numpy()
    assert image.shape == (50, 70, 3) and image.dtype == np.uint8
    assert (image == 100).all(axis=2).sum() >= 40 * 60
    np.testing.assert_array_equal(image[-1, -1], fill)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("normalize_image { original_maxval: 200 target_minval: -1 target_maxval: 3 }", [1, 1, 1]),
        ("subtract_channel_mean { means: [1, 2, 103] }", [99, 98, -3]),
        ("adjust_gamma { gamma: 2 gain: 1.5 }", [58.8235] * 3),
        ("rgb_to_gray {}", [99.99] * 3),
        ("random_pixel_value_scale { minval: 3 maxval: 4 }", [255] * 3),
    ],
)
def test_values_by_hand(text, expected):
    np.testing.assert_allclose(once(text).image[0, 0], expected, rtol=1e-5)


def test_brightness_is_a_share_of_255():
    values = many(["random_adjust_brightness {}"], lambda result: result.image[0, 0, 0])
    assert 49 <= values.min() < 52 and 148 < values.max() <= 151


@pytest.mark.parametrize(
    "text",
    [
        "random_adjust_contrast { min_delta: 2 max_delta: 3 }",
        "random_adjust_saturation { min_delta: 2 max_delta: 3 }",
        "random_adjust_hue { max_delta: 0.5 }",
        "random_distort_color { color_ordering: 1 }",
        "random_jpeg_quality { max_jpeg_quality: 10 }",
        "random_patch_gaussian { min_patch_size: 10 min_gaussian_stddev: 0.5 }",
    ],
)
def test_colour_steps_change_rgb_within_range_and_spare_other_channels(text):
    image = once(text, image=np.concatenate([RAMP, RAMP[..., :1]], axis=2)).image.numpy()
    assert np.abs(image[..., :3] - RAMP.astype(float)).max() >= 1
    assert image.min() >= 0 and image.max() <= 255
    np.testing.assert_array_equal(image[..., 3], RAMP[..., 0])


def test_a_black_patch_is_a_square_of_the_short_side():
    text = "random_black_patches { max_black_patches: 1 probability: 1 size_to_image_ratio: 0.25 }"
    assert (once(text).image.numpy() == 0).all(axis=2).sum() == 100


def test_symmetric_jitter_keeps_the_centre_at_the_border():
    jitter = "random_jitter_boxes { ratio: 3 jitter_mode: EXPAND_SYMMETRIC_XY }"
    boxes = many([jitter], lambda result: result.instances.boxes[0], 30)
    np.testing.assert_allclose((boxes[:, :2] + boxes[:, 2:]) / 2, [[0.4, 0.3]] * 30, atol=1e-6)
    sides = boxes[:, 2:] - boxes[:, :2]
    np.testing.assert_allclose(sides[:, 0], sides[:, 1], atol=1e-6)
    assert sides.min() >= 0.4 and sides.max() == pytest.approx(0.6)


def test_labels_count_from_one():
    steps = build(
        "drop_label_probabilistically { label: 1 }",
        "remap_labels { original_labels: [2, 9] new_label: 5 }",
    )
    result = steps(sample(boxes=[(0.0, 0.0, 1.0, 1.0)] * 3), Draws(0, 0))
    assert result.instances.classes.numpy().tolist() == [4, 2]


def test_logits_become_scores():
    text = "convert_class_logits_to_softmax { temperature: 2 }"
    result = once(text, class_scores=[[0.0, 2 * float(np.log(3))]])
    np.testing.assert_allclose(result.instances.class_scores, [[0.25, 0.75]], rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("resize_image { new_height: 8 }", "`new_width` is missing"),
        ("random_affine { max_shear_degrees: 41 }", "from 0 to 40"),
        ("random_affine { output_height: 8 }", "output_width is 0"),
        ("random_mosaic { min_scale: 0 }", "min_scale is 0"),
        ("random_color_jitter { hue: 0.6 }", "from 0 to 0.5"),
        ("random_jpeg_quality { max_jpeg_quality: 101 }", "from 0 to 100"),
        ("convert_class_logits_to_softmax { temperature: 0 }", "above 0"),
    ],
)
def test_a_number_out_of_its_range_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        build(text)


def test_bad_settings_are_reported_together_with_their_places():
    with pytest.raises(InputError) as caught:
        build(
            "random_crop_image { min_area: 0.9 max_area: 0.5 }",
            "random_horizontal_flip {}",
            "autoaugment_image { policy_name: 'v9' }",
            "ssd_random_crop { operations {} }",
            "random_pad_image { pad_color: [1, 2] }",
        )
    for expected in (
        "4 faults",
        "number 1 (random_crop_image): `min_area` is 0.9, above `max_area`, which is 0.5",
        "number 3 (autoaugment_image): There is no policy 'v9'",
        "pad_color has 2 values",
    ):
        assert expected in str(caught.value)
