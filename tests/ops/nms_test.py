import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from object_detection.ops.nms import NonMaxSuppression

WINDOW = np.array([0, 0, 1, 0.8], np.float32)


def area(box):
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def overlap(a, b):
    shared = area([*np.maximum(a[:2], b[:2]), *np.minimum(a[2:], b[2:])])
    return shared / (area(a) + area(b) - shared)


def one_box_at_a_time(boxes, scores, rule):
    """The (score, class, anchor) of each survivor."""
    found = []
    for label in range(scores.shape[1]):
        own, kept = boxes[:, label % boxes.shape[1]], []
        for anchor in np.argsort(-scores[:, label]):
            if len(kept) == rule.max_per_class or scores[anchor, label] <= rule.score_threshold:
                break
            if all(overlap(own[anchor], own[other]) <= rule.iou_threshold for other in kept):
                kept.append(anchor)
        visible = [a for a in kept if area(own[a].clip(0, np.tile(WINDOW[2:], 2))) > 0]
        found += [(scores[anchor, label], label, anchor) for anchor in visible]
    return sorted(found, reverse=True)[: rule.max_total]


@given(
    seed=st.integers(0, 10**6),
    anchors=st.sampled_from([2, 150]),
    box_per_class=st.booleans(),
    per_class=st.integers(1, 4),
    threshold=st.sampled_from([0.0, 0.9]),
    iou=st.sampled_from([0.01, 0.5]),
    lead=st.sampled_from([0, 1]),  # The first class may beat the others at every anchor.
)
@settings(max_examples=120)
def test_the_shortcut_equals_plain_suppression(
    seed, anchors, box_per_class, per_class, threshold, iou, lead
):
    random = np.random.default_rng(seed)
    corners = random.uniform(-0.3, 1.1, (2, anchors, 3 if box_per_class else 1, 2))
    boxes = np.concatenate([corners, corners + random.uniform(0.1, 0.9, corners.shape)], -1)
    boxes = boxes.astype(np.float32)
    scores = (random.uniform(0, 1, (2, anchors, 3)) * [1, 1, 0.3] + [lead, 0, 0]).astype(np.float32)
    rule = NonMaxSuppression(threshold, iou, per_class, 4)
    found = rule(tf.constant(boxes), tf.constant(scores), tf.constant([WINDOW] * 2))
    for image in range(2):
        expected = one_box_at_a_time(boxes[image], scores[image], rule)
        rows = zip(*(field[image].numpy() for field in found[1:4]), strict=True)
        assert found.count[image] == len(expected)
        assert list(rows) == expected + [(0, 0, 0)] * (4 - len(expected))


BOXES = tf.constant([[0, 0, 0.4, 0.4], [0, 0, 0.4, 0.2], [0.5, 0.5, 1, 1.0]])[None, :, None]


def test_class_agnostic_suppression_crosses_classes():
    scores = tf.constant([[[0.9, 0.1], [0.2, 0.8], [0.1, 0.3]]])
    found = NonMaxSuppression(0, 0.4, 3, 3, class_agnostic=True)(BOXES, scores, WINDOW[None])
    assert found.classes.numpy().tolist() == [[0, 1, 0]]
    np.testing.assert_allclose(found.boxes[0], [[0, 0, 0.4, 0.4], [0.5, 0.5, 1, 0.8], [0] * 4])


def test_soft_suppression_lowers_scores():
    scores = tf.constant([[[0.9], [0.8], [0.7]]])
    found = NonMaxSuppression(0.0, 1.0, 3, 4, soft_sigma=0.5)(BOXES, scores, WINDOW[None])
    assert found.indices.numpy().tolist() == [[0, 2, 1, 0]]
    assert found.scores[0].numpy() == pytest.approx([0.9, 0.7, 0.8 * np.exp(-0.25), 0])


def test_equal_scores_keep_their_own_anchors():
    found = NonMaxSuppression(0, 0.9, 3, 3)(BOXES, tf.ones([1, 3, 1]), WINDOW[None])
    assert sorted(found.indices[0].numpy()) == [0, 1, 2]
