from math import log

import numpy as np
import pytest
import tensorflow as tf

from object_detection.nn import losses

# The corners differ by -1, 2, -3 and 0.5. The boxes share 1 of 14, and 5 x 3.5 encloses them.
BOX, TARGET_BOX = [0, 2, 2, 3.5], [1.0, 0, 5, 3]


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (losses.l1, 3 * (1 + 2 + 3 + 0.5)),
        (losses.l2, 9 * (1 + 4 + 9 + 0.25) / 2),
        (losses.SmoothL1(1.0), 3 * (0.5 + 1.5 + 2.5 + 0.125)),
        (losses.SmoothL1(2.0), 3 * (0.5 + 2 + 4 + 0.125)),
        (losses.iou, 3 * (1 - 1 / 14)),
        (losses.generalized_iou, 3 * (1 - 1 / 14 + 3.5 / 17.5)),
    ],
)
def test_box_losses(loss, expected):
    got = loss(tf.constant([[BOX]]), tf.constant([[TARGET_BOX]]), tf.constant([[3.0]]))
    np.testing.assert_allclose(got, [[expected]], rtol=1e-5)


# A right score, a wrong one, and one with a soft target.
SCORES, TARGETS = np.array([0.75, 0.8, 0.25]), np.array([1, 0, 0.6])


def cross_entropy(targets):
    return -np.multiply(targets, np.log(SCORES)) - np.subtract(1, targets) * np.log(1 - SCORES)


@pytest.mark.parametrize("weights", [[2.0], [1.0, 2.0, 4.0]])
@pytest.mark.parametrize(
    ("loss", "terms"),
    [
        (losses.sigmoid, [-log(0.75), -log(0.2), -0.6 * log(0.25) - 0.4 * log(0.75)]),
        (losses.SigmoidFocal(1.5), cross_entropy(TARGETS) * np.power([0.25, 0.8, 0.55], 1.5)),
        (
            losses.SigmoidFocal(2, 0.25),
            cross_entropy(TARGETS) * np.square([0.25, 0.8, 0.55]) * [0.25, 0.75, 0.45],
        ),
        (losses.QualityFocal(), cross_entropy(TARGETS) * np.square([0.25, 0.8, 0.35])),
        (losses.BootstrappedSigmoid(0.6), cross_entropy([0.9, 0.32, 0.46])),
        (losses.BootstrappedSigmoid(0.6, hard=True), cross_entropy([1, 0.4, 0.36])),
        (
            losses.PenaltyReducedFocal(alpha=3, beta=2),
            [-(0.25**3) * log(0.75), -(0.8**3) * log(0.2), -(0.4**2) * 0.25**3 * log(0.75)],
        ),
    ],
)
def test_sigmoid_losses(loss, terms, weights):
    logits, targets = (
        tf.constant(x[None, None], tf.float32) for x in (np.log(SCORES / (1 - SCORES)), TARGETS)
    )
    got = loss(logits, targets, tf.constant([[weights]]))
    np.testing.assert_allclose(got, [[np.multiply(terms, weights).sum()]], rtol=1e-5)


@pytest.mark.parametrize(
    ("loss", "targets", "expected"),
    [
        (losses.Softmax(), [1.0, 0], -log(0.75)),
        (losses.Softmax(0.5), [1.0, 0], -log(0.9)),
        (losses.Softmax(0.5, True), [0, log(2)], -0.2 * log(0.9) - 0.8 * log(0.1)),
    ],
)
def test_softmax_losses_take_the_mean_weight(loss, targets, expected):
    got = loss(tf.constant([[[log(3), 0]]]), tf.constant([[targets]]), tf.constant([[[1.0, 3]]]))
    np.testing.assert_allclose(got, [[2 * expected]], rtol=1e-5)


@pytest.mark.parametrize(
    ("loss", "outputs", "overlap"),
    [
        (losses.Dice(), [log(3), -log(3)], 1.5 / (0.75 + 0.125 + 1)),
        (losses.Dice(squared=True), [log(3), -log(3)], 1.125 / (0.5625 + 0.03125 + 1)),
        (losses.Dice(takes_probabilities=True), [0.5, 0.4], 1 / (0.5 + 0.2 + 1)),
    ],
)
def test_dice_loss_is_spread_over_the_anchors(loss, outputs, overlap):
    got = loss(*(tf.reshape(column, [1, 2, 1]) for column in (outputs, [1.0, 0], [1, 0.5])))
    np.testing.assert_allclose(got, [[(1 - overlap) / 2] * 2], rtol=1e-5)


@pytest.mark.parametrize("gamma", [0.0, 0.5, 1.5, 2.0])
def test_focal_loss_has_the_gradient_of_its_formula_even_when_saturated(gamma):
    values = np.array([-200, -3, -0.5, 0.7, 4, 200, -200, 200, 1.0])
    targets = np.array([0, 1, 0, 1, 0, 1, 1, 0, 0.3])

    def formula(x):
        p = 1 / (1 + np.exp(-x))
        entropy = np.logaddexp(0, x) - x * targets
        return entropy * (targets + p - 2 * targets * p) ** gamma * (0.75 - 0.5 * targets)

    logits = tf.constant(values[None, :, None], tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(logits)
        got = losses.SigmoidFocal(gamma, 0.25)(
            logits, tf.constant(targets[None, :, None], tf.float32), tf.ones([1, 9, 1])
        )
    slope = (formula(values + 1e-5) - formula(values - 1e-5)) / 2e-5
    np.testing.assert_allclose(got[0], formula(values), rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(tape.gradient(got, logits)[0, :, 0], slope, rtol=1e-3, atol=1e-5)
