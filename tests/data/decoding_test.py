import io

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st
from PIL import Image

from object_detection.config import label_map
from object_detection.data.records import class_texts
from object_detection.data.records.decoding import Decoder

NAMES = label_map.parse(
    """item { id: 1 name: "Cat" } item { id: 2 name: "/m/dog" display_name: "dog" }
    item { id: 3 name: "Möwe" } item { id: 4 name: "ant" } item { id: 5 name: "ANT" }"""
)
NAN = float("nan")


def png(pixels):
    stream = io.BytesIO()
    Image.fromarray(np.uint8(pixels)).save(stream, "PNG")
    return stream.getvalue()


def classes(record, names=NAMES):
    return Decoder(5, names)(record).instances.classes.numpy().tolist()


def test_texts_are_matched_and_win_over_numbers(raw_records):
    texts = ["Cat", "cat ", "DOG", "cow", "", "ant", "Ant", b"M\xf6we"]
    assert classes(raw_records.example(texts, labels=[2] * 8)) == [0, 0, 1, 3]


def test_numbers_count_where_there_is_no_text_or_no_map(raw_records):
    assert classes(raw_records.example([], labels=[2, 0, 9, -1])) == [1, -1, 8]
    assert classes(raw_records.example(["", ""], labels=[2, 0])) == [1]
    assert classes(raw_records.example(["\xa0"], labels=[2])) == [1]
    assert classes(raw_records.example(["\v\x1fCat\x85"], labels=[2])) == [0]
    assert classes(raw_records.example(["Cat"], labels=[3]), names=None) == [2]
    assert classes(raw_records.example(["Cat"]), names=None) == []


@hypothesis.settings(max_examples=15)
@hypothesis.given(
    st.lists(
        st.tuples(
            st.sampled_from(["", " ", "\t", "\u00a0"]),
            st.sampled_from([*NAMES.ids_by_text, "Mo\u0308we", "cow", ""]),
            st.sampled_from([str, str.lower, str.upper, str.title]),
        ),
        max_size=20,
    )
)
def test_the_graph_matches_texts_as_the_label_map_does(parts):
    texts = [space + change(name) + space for space, name, change in parts]
    expected = [NAMES.match(text) or class_texts.UNKNOWN_ID for text in texts]
    assert class_texts.ids(tf.constant(texts, tf.string), NAMES).numpy().tolist() == expected


def test_boxes_are_mended_or_dropped_and_fields_stay_aligned(raw_records):
    boxes = [
        (0.1, NAN, 0.5, 0.5),
        (0.1, 0.6, 0.5, 0.2),
        (0.1, 0.3, 0.5, 0.3),
        (0.5, 0.2, 0.1, 0.6),
        (-0.01, 0.2, 0.5, 1.01),
        (1.01, 0.2, 1.05, 0.6),
    ]
    record = raw_records.example(
        ["Cat"] * 6,
        boxes,
        object__weight=[0.0, 1.0, 2.0, 3.0, 4.0, 5.0],
        object__group_of=[0, 0, 0, 1, 0, 0],
    )
    found = Decoder(5, NAMES)(record).instances
    np.testing.assert_allclose(found.boxes, [[0.1, 0.2, 0.5, 0.6]] * 2 + [[0, 0.2, 0.5, 1]])
    assert found.weights.numpy().tolist() == [1, 3, 4]
    assert found.group_of.numpy().tolist() == [False, True, False]
    assert found.is_crowd.numpy().tolist() == [False] * 3


@pytest.mark.parametrize("is_png", [True, False])
def test_masks_get_the_size_of_the_image(raw_records, is_png):
    halves = np.zeros((2, 6, 8))
    halves[0, :3], halves[1, :, 4:] = 255, 1
    stored = [png(mask) for mask in halves] if is_png else halves.ravel().tolist()
    record = raw_records.example(["cow", "Cat"], object__mask=stored, height=[6], width=[8])
    decoder = Decoder(5, NAMES, masks=True, png_masks=is_png)
    found = decoder(record).instances
    assert found.masks.dtype == tf.uint8 and found.mask_weights.numpy().tolist() == [1]
    np.testing.assert_array_equal(found.masks, [[[0] * 8 + [1] * 8] * 12])
    assert decoder(raw_records.example([])).instances.masks.shape == (0, 12, 16)


@pytest.mark.parametrize(
    ("visibility", "labelled"), [([2, 0, 1], [True, False, False]), ([], [True, True, False])]
)
def test_unlabelled_keypoints_are_nan(raw_records, visibility, labelled):
    record = raw_records.example(
        object__keypoint__y=[0.25, 0.5, NAN],
        object__keypoint__x=[0.75, 0.5, 0.5],
        object__keypoint__visibility=visibility,
    )
    found = Decoder(5, NAMES, num_keypoints=3, keypoint_depths=True)(record).instances
    assert found.keypoint_visibilities.numpy().tolist() == [labelled]
    np.testing.assert_array_equal(np.isfinite(found.keypoints[0]).T, [labelled] * 2)
    assert found.keypoints[0, 0].numpy().tolist() == [0.25, 0.75]
    assert found.keypoint_depths.numpy().tolist() == [[0, 0, 0]]


def test_scores_channels_and_image_labels(raw_records):
    decoder = Decoder(2, NAMES, class_scores=True, additional_channels=1, image_labels=True)
    plane = {"additional_channels__encoded": [png(np.full((12, 16), 9))]}
    bare = decoder(raw_records.example(["dog"], **plane))
    assert bare.image.shape == (12, 16, 4) and (bare.image[..., 3].numpy() == 9).all()
    assert bare.instances.class_scores.numpy().tolist() == [[0, 1]]
    np.testing.assert_array_equal(bare.image_labels, [[1, 1], [0, 0], [0, 0]])
    more = {"object__class__multiclass_scores": [0.25, 0.5], "class__text": ["dog"]}
    full = decoder(raw_records.example(["dog"], neg_category_ids=[1], **plane, **more))
    assert full.instances.class_scores.numpy().tolist() == [[0.25, 0.5]]
    np.testing.assert_array_equal(full.image_labels, [[0, 1], [1, 0], [0, 0]])


@pytest.mark.parametrize(
    ("settings", "features", "key"),
    [
        ({}, {"object__bbox__xmax": [0.5, 0.5]}, "bbox/xmax"),
        ({}, {"object__class__text": ["Cat", "Cat"]}, "object/class"),
        ({"masks": True, "png_masks": True}, {}, "object/mask"),
        ({"num_keypoints": 2}, {"object__keypoint__y": [0.5] * 3}, "keypoint/y"),
    ],
)
def test_lists_that_do_not_fit_the_boxes_stop(raw_records, settings, features, key):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"a.jpg.*{key}"):
        Decoder(5, NAMES, **settings)(raw_records.example(**features))
