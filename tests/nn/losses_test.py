from math import log

import numpy as np
import pytest
import tensorflow as tf

from object_detection.nn import losses

THREE_QUARTERS = log(3)  # The logit whose sigmoid is 0.75.


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (losses.l1, 2 * 3.5),
        (losses.l2, 4 * 0.5 * 9.25),
        (losses.SmoothL1(1.0), 2 * (0.125 + 2.5)),
        (losses.iou, 2 * (1 - 1 / 6)),
        (losses.generalized_iou, 2 * (1 - 1 / 6)),
    ],
)
def test_box_losses(loss, expected):
    got = loss(
        tf.constant([[[0, 0, 1.5, 4]]]), tf.constant([[[0, 0, 1.0, 1]]]), tf.constant([[2.0]])
    )
    np.testing.assert_allclose(got, [[expected]], rtol=1e-5)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (losses.sigmoid, -log(0.75) - log(0.5)),
        (losses.SigmoidFocal(2, 0.25), -0.25 * 0.25**2 * log(0.75) - 0.75 * 0.5**2 * log(0.5)),
        (losses.SigmoidFocal(1.5), -(0.25**1.5) * log(0.75) - 0.5**1.5 * log(0.5)),
        (losses.BootstrappedSigmoid(0.6), -0.9 * log(0.75) - 0.1 * log(0.25) - log(0.5)),
        (losses.BootstrappedSigmoid(0.6, hard=True), -log(0.75) - log(0.5)),
        (losses.PenaltyReducedFocal(), -(0.25**2) * log(0.75) - 0.5**2 * log(0.5)),
        (losses.Softmax(), -log(0.75)),
        (losses.Softmax(0.5), -log(0.9)),
        (losses.Dice(), (1 - 1.5 / 1.75) + 1),
    ],
)
def test_class_losses(loss, expected):
    got = loss(tf.constant([[[THREE_QUARTERS, 0]]]), tf.constant([[[1.0, 0]]]), tf.ones([1, 1, 1]))
    np.testing.assert_allclose(got, [[expected]], rtol=1e-5)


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
