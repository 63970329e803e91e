import math

import numpy as np
import pytest
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.rcnn import loss
from object_detection.detectors.rcnn.types import FirstStage, Regions, SecondStage
from object_detection.ops.sampling import HardExampleMiner

OBJECT, SHIFTED, HALF, FAR = [0, 0, 10, 10], [0, 1, 10, 11], [0, 0, 10, 4], [20, 20, 30, 30]
PADDING = [0, 0, 0, 0]
LN2, LN3 = math.log(2), math.log(3)


def truth(counts=(1, 0), weight=1.0, **extras):
    """An image with a count of 1 has `OBJECT`, of the second of two classes."""
    present = tf.constant(counts, tf.float32)[:, None]
    boxes, classes = present[..., None] * OBJECT, present[..., None] * [0, 1]
    return GroundTruth(boxes, classes, present * weight, tf.constant(counts), **extras)


def regions(*images):
    count = [sum(box != PADDING for box in image) for image in images]
    return Regions(tf.constant(images, tf.float32), tf.constant(count))


def values(losses):
    return [float(value) for value in losses.values()]


def test_proposal_losses_are_means_over_each_images_sample():
    anchors = tf.constant([SHIFTED, HALF, FAR], tf.float32)  # IoU 9/11, 0.4 (ignored) and 0.
    logits = tf.constant([[[0, LN3], [0, 9], [0, 0]], [[0, 0]] * 3])
    first = FirstStage(tf.constant([2, 32, 32, 3]), [], [], anchors, tf.zeros([2, 3, 4]), logits)
    losses = loss.ProposalLoss(loss.Sampler(8, 0.5), box_weight=2)(first, truth(), Mode())
    # The shift is a tenth of the anchor, so a code of 1 and a Huber loss of a half.
    expected = [2 * (0.5 / 2) / 2, ((math.log(4 / 3) + LN2) / 2 + LN2) / 2]
    assert values(losses) == pytest.approx(expected, rel=1e-4)


def test_only_the_true_classs_box_trains_and_padding_does_not_count():
    codes = np.zeros([2, 3, 2, 4], np.float32)
    codes[:, :, 0], codes[0, 0, 1, 0] = 50, 3
    logits = np.zeros([2, 3, 3], np.float32)
    logits[0, 0, 2], logits[:, 2, 1] = LN2, 50
    proposals = regions([OBJECT, FAR, PADDING], [OBJECT, PADDING, PADDING])
    second = SecondStage(proposals, None, tf.constant(codes), tf.constant(logits))
    expected = [2.5 / 2 / 2, ((LN2 + LN3) / 2 + LN3) / 2]
    assert values(loss.RegionLoss()(second, truth())) == pytest.approx(expected, rel=1e-4)


def test_the_miner_keeps_the_hardest_of_every_image():
    logits = tf.math.log(tf.constant([[[2.0, 1, 1], [1, 1, 1]], [[1, 2, 2], [2, 1, 1]]]))
    second = SecondStage(regions(*[[OBJECT, FAR]] * 2), None, tf.zeros([2, 2, 1, 4]), logits)
    losses = loss.RegionLoss(miner=HardExampleMiner(max_examples=1))(second, truth((0, 0)))
    assert values(losses) == pytest.approx([0, (LN3 + math.log(5)) / 4])


def test_regions_are_drawn_by_the_seed_up_to_the_share_of_objects():
    others = [[20, 20, 30, 30 + n] for n in range(6)]
    on_object = [[0, 0, 10, 10 + n] for n in range(4)]
    proposals = regions(on_object + others, others[:2] + [PADDING] * 8)

    def draw(seed, weight=1.0):
        mode = Mode(True, tf.constant([seed, 0], tf.int64))
        return loss.Sampler(4, 0.25).regions(proposals, truth(weight=weight), mode)

    drawn = draw(0)
    assert drawn.count.numpy().tolist() == [4, 2]
    assert drawn.boxes[0, :, 0].numpy().tolist() == [0, 20, 20, 20]
    assert drawn.boxes[1].numpy().tolist() == others[:2] + [PADDING] * 2
    assert np.array_equal(draw(0).boxes, drawn.boxes)
    assert not np.array_equal(draw(1).boxes, drawn.boxes)
    assert draw(0, weight=0.0).boxes[0, :, 0].numpy().tolist() == [20] * 4


@pytest.mark.parametrize(
    ("counts", "mask_weight", "expected"),
    [((0, 1), 1.0, (math.log(4 / 3) + 3 * math.log(4)) / 4), ((0, 1), 0.0, 0), ((0, 0), 1.0, 0)],
)
def test_the_mask_loss_is_the_mean_over_the_pixels_of_objects(counts, mask_weight, expected):
    masks = np.zeros([2, 1, 20, 20], np.uint8)
    masks[1, 0, :5, :5] = 1  # One of the box's four corners.
    logits = np.full([4, 2, 2, 2], 50, np.float32)
    logits[3, :, :, 1] = LN3
    given = truth(counts, masks=tf.constant(masks), mask_weights=tf.fill([2, 1], mask_weight))
    proposals, size = regions(*[[HALF, OBJECT]] * 2), tf.constant([20.0, 20.0])
    value = loss.mask_loss(lambda rows: tf.gather(logits, rows), proposals, given, size)
    assert float(value) == pytest.approx(expected)
