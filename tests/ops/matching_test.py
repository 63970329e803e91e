import numpy as np
import pytest
import tensorflow as tf

from object_detection.ops import matching, sampling

SIMILARITY = tf.constant([[[0.9, 0.4, 0.1, 0.5], [0.2, 0.1, 0.25, 0.5], [1.0, 1, 1, 1]]])
VALID = tf.constant([[True, True, False]])
NEGATIVE, IGNORED = "-", "?"


def labels(matches):
    rows = zip(*(field[0].numpy() for field in matches), strict=True)
    return [
        index if positive else NEGATIVE if negative else IGNORED
        for index, positive, negative in rows
    ]


@pytest.mark.parametrize(
    ("matcher", "expected"),
    [
        (matching.ArgMaxMatcher(0.5, 0.3), [0, IGNORED, NEGATIVE, 0]),
        (matching.ArgMaxMatcher(0.5, 0.3, negatives_are_lowest=False), [0, NEGATIVE, IGNORED, 0]),
        (matching.ArgMaxMatcher(0.6, 0.6, force_match=True), [0, NEGATIVE, NEGATIVE, 1]),
        (matching.ArgMaxMatcher(-np.inf, -np.inf), [0, 0, 1, 0]),
        (matching.greedy_bipartite_match, [0, NEGATIVE, NEGATIVE, 1]),
    ],
)
def test_matchers_pass_over_padding(matcher, expected):
    assert labels(matcher(SIMILARITY, VALID, VALID)) == expected
    nothing = tf.zeros_like(VALID)
    assert labels(matcher(SIMILARITY, nothing, nothing)) == [NEGATIVE] * 4


def test_a_box_without_weight_claims_no_anchor():
    matcher = matching.ArgMaxMatcher(0.6, 0.6, force_match=True)
    matches = matcher(SIMILARITY, VALID, tf.constant([[True, False, False]]))
    assert labels(matches) == [0, NEGATIVE, NEGATIVE, NEGATIVE]
    np.testing.assert_array_equal(matches.gather(tf.constant([[7, 8, 9]])), [[7, 0, 0, 0]])


def test_a_balanced_sample_fills_up_with_negatives():
    position = np.tile(np.arange(40), (2, 1))
    positive, negative = position < [[10], [1]], position >= 20
    draws = [
        sampling.balanced_sample(positive, negative, 8, 0.25, [seed, 0]).numpy()
        for seed in (1, 1, 2)
    ]
    assert (draws[0] & positive).sum(1).tolist() == [2, 1]
    assert (draws[0] & negative).sum(1).tolist() == [6, 7]
    assert draws[0].sum() == 16
    assert (draws[0] == draws[1]).all() and (draws[0] != draws[2]).any()


def test_mining_keeps_the_hardest_negatives_that_do_not_overlap():
    left = np.array([0, 2, 2, 4, 6, 8], np.float32)
    boxes = np.stack([0 * left, left, 0 * left + 1, left + 1], -1)[None]
    positive = tf.constant([[True] + [False] * 5])
    matches = matching.Matches(tf.zeros([1, 6], tf.int32), positive, ~positive)
    losses = tf.constant([[0.1, 5, 4, 1, 3, 2]])
    miner = sampling.HardExampleMiner(None, 0.5, max_negatives_per_positive=2)
    assert np.flatnonzero(miner(losses, 0 * losses, boxes, matches)).tolist() == [0, 1, 4]
    miner = sampling.HardExampleMiner(3, 0.5)
    assert np.flatnonzero(miner(losses, 0 * losses, boxes, matches)).tolist() == [1, 4, 5]
