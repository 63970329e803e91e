import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.detr import class_losses, types
from object_detection.detectors.detr.denoising import Denoising
from object_detection.detectors.detr.distributions import DistributionLoss, EdgeBins
from object_detection.detectors.detr.loss import SetLoss
from object_detection.detectors.detr.matching import FocalCost, SetMatcher
from object_detection.detectors.detr.types import DetrPredictions, Edges, Layers

RECORDED = Path(__file__).parents[3] / "test_data/set_losses.npz"
FOCAL_MATCHER = SetMatcher(2, 5, 2, FocalCost())
LOSSES = {
    "detr": SetLoss(SetMatcher(), class_losses.Softmax()),
    "rf_detr": SetLoss(FOCAL_MATCHER, class_losses.IouAware(), queries_per_group=6),
    "d_fine": SetLoss(
        FOCAL_MATCHER,
        class_losses.Varifocal(),
        distributions=DistributionLoss(EdgeBins(6)),
        clips_boxes=True,
    ),
}
DENOISING = Denoising(7, label_noise=0)
MODE = Mode(training=True, seed=np.array([1, 2]))
LOG_2 = math.log(2)


def truth_of(boxes, labels, counts, num_classes=3, weights=1.0):
    valid = np.arange(np.shape(labels)[1]) < np.array(counts)[:, None]
    kept = valid.astype(np.float32)
    return GroundTruth(
        boxes=types.to_corners(tf.constant(boxes, tf.float32)) * kept[..., None],
        classes=tf.one_hot(labels, num_classes) * kept[..., None],
        weights=tf.constant(kept * weights, tf.float32),
        count=tf.constant(counts, tf.int32),
    )


def recorded(model, batch):
    prefix = f"{model}/{batch}/"
    with np.load(RECORDED) as arrays:
        case = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
    inputs = {name: tf.constant(case[name]) for name in case if f"{name}_gradient" in case}
    return case, inputs, truth_of(case["true_boxes"], case["labels"], case["counts"])


def predictions_of(inputs, truth, denoising):
    """`transformers` has no idle denoising queries. Here they repeat the first query."""

    def layers(queries):
        logits, boxes = (tf.gather(inputs[name], queries, axis=2) for name in ("logits", "boxes"))
        if "edges" not in inputs:
            return Layers(logits, boxes)
        references = tf.gather(inputs["references"], queries, axis=1)
        return Layers(logits, boxes, Edges(tf.gather(inputs["edges"], queries, axis=2), references))

    queries = np.arange(inputs["logits"].shape[2])
    if "proposal_logits" not in inputs:
        return DetrPredictions(layers(queries))
    proposals = Layers(inputs["proposal_logits"], inputs["proposal_boxes"])
    if "edges" not in inputs:
        return DetrPredictions(layers(queries), proposals)
    extra, own = np.split(queries, [-proposals.boxes.shape[2]])
    denoised = layers(np.pad(extra, (0, 2 * denoising.count - len(extra))))
    return DetrPredictions(layers(own), proposals, denoised, denoising(truth, len(own), MODE))


def total_and_gradients(loss, inputs, truth, denoising=DENOISING):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        total = sum(loss(predictions_of(inputs, truth, denoising), truth).values())
    return total, tape.gradient(total, inputs, unconnected_gradients="zero")


def assert_as_recorded(case, total, gradients):
    assert float(total) == pytest.approx(case["loss"], rel=1e-5)
    for name, gradient in gradients.items():
        np.testing.assert_allclose(gradient, case[f"{name}_gradient"], 1e-4, 1e-5, err_msg=name)


@pytest.mark.parametrize("model", LOSSES)
@pytest.mark.parametrize("batch", ["mixed", "empty"])
def test_the_loss_and_its_gradients_are_those_of_transformers(model, batch):
    case, inputs, truth = recorded(model, batch)
    assert_as_recorded(case, *total_and_gradients(LOSSES[model], inputs, truth))


@pytest.mark.parametrize("model", LOSSES)
def test_so_are_they_with_more_objects_than_queries_and_shapes_that_are_not_static(model):
    case, inputs, truth = recorded(model, "crowded")
    step = tf.function(
        lambda inputs, truth: total_and_gradients(LOSSES[model], inputs, truth.trimmed()),
        autograph=False,
    )
    assert_as_recorded(case, *step(inputs, truth))


def test_the_fullest_loss_compiles_with_xla():
    case, inputs, truth = recorded("d_fine", "mixed")
    step = tf.function(total_and_gradients, jit_compile=True, autograph=False)
    assert_as_recorded(case, *step(LOSSES["d_fine"], inputs, truth))


# One object, a query that covers its left half, and a query in a corner. All logits are 0.
OBJECT, HALF, CORNER = [0.5, 0.5, 0.4, 0.4], [0.4, 0.5, 0.2, 0.4], [0.1, 0.1, 0.1, 0.1]


def terms_of(loss, queries, truth):
    columns = 1 + isinstance(loss.classification, class_losses.Softmax)
    layers = Layers(tf.zeros([1, 1, len(queries), columns]), tf.constant([[queries]]))
    return {tag: float(term) for tag, term in loss(DetrPredictions(layers), truth).items()}


@pytest.mark.parametrize(
    ("classification", "expected"),
    [
        (class_losses.Softmax(), LOG_2),
        (class_losses.Varifocal(), (0.5 + 0.75 * 0.5**2) * LOG_2),
        (class_losses.IouAware(), (1 + 0.5**2) * LOG_2),
    ],
)
def test_one_object_by_hand(classification, expected):
    loss = SetLoss(SetMatcher(), classification, class_weight=3)
    assert terms_of(loss, [CORNER, HALF], truth_of([[OBJECT]], [[0]], [1], 1)) == pytest.approx(
        {
            "Loss/localization_loss": 5 * (0.1 + 0.2) + 2 * (1 - 0.5),
            "Loss/classification_loss": 3 * expected,
        }
    )


def test_an_object_of_weight_0_yields_its_query_and_the_one_it_gets_is_ignored():
    loss = SetLoss(SetMatcher(), class_losses.Varifocal())
    truth = truth_of([[HALF, OBJECT]], [[0, 0]], [2], 1, weights=[[0, 1]])
    assert terms_of(loss, [CORNER, HALF], truth) == pytest.approx(
        {"Loss/localization_loss": 2.5, "Loss/classification_loss": 0.5 * LOG_2}
    )


def test_each_group_of_queries_finds_the_object_and_the_groups_are_averaged():
    loss = dataclasses.replace(LOSSES["rf_detr"], queries_per_group=2)
    terms = terms_of(loss, [CORNER, HALF, OBJECT, HALF], truth_of([[OBJECT]], [[0]], [1], 1))
    assert terms["Loss/localization_loss"] == pytest.approx((2.5 + 0) / 2)


@pytest.mark.parametrize("model", LOSSES)
def test_replicas_with_as_many_objects_average_to_the_loss_of_the_whole_batch(model):
    _, inputs, truth = recorded(model, "mixed")
    truth = truth._replace(
        **{name: tf.gather(x, [0, 0, 0]) for name, x in truth._asdict().items() if x is not None}
    )

    def total(images):
        part = tf.nest.map_structure(lambda x: x if x is None else x[images], (inputs, truth))
        return sum(LOSSES[model](predictions_of(*part, DENOISING), part[1]).values())

    shares = [total(slice(image, image + 1)) for image in range(3)]
    assert np.mean(shares) == pytest.approx(float(total(slice(3))), rel=1e-5)


def test_edge_bins_by_hand():
    bins, reference = EdgeBins(4, scale=4, reach=0.5), tf.constant([0.5, 0.5, 0.4, 0.2])
    np.testing.assert_allclose(bins.offsets, [-4, -2, 0, 2, 4])
    # The left edge moves out by 1 unit, the top stays, the right by 3 and the bottom by 5.
    shares = bins.encode(tf.constant([0.6, 0.625, 0.8, 0.45]), reference)
    expected = [[0, 0, 0.5, 0.5, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0.5, 0.5], [0, 0, 0, 0, 1]]
    np.testing.assert_allclose(shares, expected, atol=1e-5)
    decoded = bins.decode(tf.math.log(shares + 1e-20), reference)
    np.testing.assert_allclose(decoded, [0.6, 0.6, 0.8, 0.4], atol=1e-5)  # 4 units are the most.


@pytest.mark.parametrize("batch", ["mixed", "crowded"])
def test_denoising_queries_are_laid_out_as_in_transformers(batch):
    case, _, truth = recorded("d_fine", batch)
    noisy, used = DENOISING(truth, 6, MODE), case["noisy_classes"].shape[1]
    np.testing.assert_array_equal(noisy.classes[:, :used], case["noisy_classes"])
    active, visible = np.r_[:used, 14:20], noisy.visible.numpy()
    np.testing.assert_array_equal(visible[active][:, active], case["visible"])
    assert not visible[active, used:14].any()
    assert visible.any(axis=1).all()


def test_close_queries_move_by_up_to_half_a_side_and_far_ones_by_up_to_a_whole():
    truth = truth_of([[[0.5, 0.5, 0.2, 0.1]]], [[1]], [1], num_classes=10)
    noisy = Denoising(1000, label_noise=0.5, box_noise=0.5)(truth, 1, MODE)
    moves = (types.to_corners(noisy.boxes[0]) - truth.boxes[0]).numpy() / [0.1, 0.2, 0.1, 0.2] / 0.5
    for kind, (least, most) in (moves[::2], (0, 0.5)), (moves[1::2], (0.5, 1)):
        np.testing.assert_allclose([abs(kind).min(), abs(kind).max()], [least, most], atol=0.005)
        np.testing.assert_allclose((kind > 0).mean(axis=0), 0.5, atol=0.06)
    assert np.mean(noisy.classes != 1) == pytest.approx(0.25 * 0.9, abs=0.03)
    assert set(noisy.classes[0].numpy()) == set(range(10))


def test_denoising_follows_the_seed():
    truth = truth_of([[OBJECT]], [[1]], [1])
    first, again, other = (
        Denoising()(truth, 1, Mode(True, np.array([0, step]))) for step in (1, 1, 2)
    )
    for name in "boxes", "classes":
        np.testing.assert_array_equal(getattr(first, name), getattr(again, name))
        assert np.any(getattr(first, name) != getattr(other, name))


def test_denoising_ignores_objects_of_weight_0_and_those_that_do_not_fit():
    truth = truth_of([[OBJECT, HALF, CORNER]], [[0, 1, 2]], [3], weights=[[1, 0, 1]])
    targets = Denoising(2)(truth, 1, MODE).targets
    assert targets.object_weights.numpy().tolist() == [[[1, 0, 0, 0]]]
    assert targets.background_weights.numpy().tolist() == [[[0, 0, 1, 0]]]
