"""Fine-tuning a whole model under another label map."""

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies

from object_detection import exporter_lib_v2, inference, testing
from object_detection.builders import model_builder
from object_detection.checkpoints import classes, restoring
from object_detection.checkpoints.renumbering import ClassAxis
from object_detection.compat.adapters import detector_of
from object_detection.config import label_map
from object_detection.config import pipeline as pipelines
from object_detection.config.label_map_checks import compare
from object_detection.core.detector import INFERENCE
from object_detection.core.errors import InputError
from object_detection.data import drawn
from object_detection.inference.evaluation import Request, evaluate

TRAINED = label_map.from_names(["cat", "dog", "owl"])
IMAGES = np.random.default_rng(0).uniform(0, 255, (1, 64, 64, 3)).astype(np.float32)


def build(family, num_classes):
    config = testing.tiny_model_config(family, num_classes)
    if family == "mask_rcnn":
        heads = config.faster_rcnn.second_stage_box_predictor.mask_rcnn_box_predictor
        heads.share_box_across_classes = False
    if family == "center_net":
        config.center_net.mask_estimation_task.classification_loss.weighted_sigmoid.SetInParent()
    return model_builder.build(config, False)


def save(model, folder, names=TRAINED):
    random = np.random.default_rng(1)
    for variable in detector_of(model).trainable_variables:
        if variable.shape.rank == 1:  # Biases start alike for all classes.
            variable.assign_add(random.uniform(-0.1, 0.1, variable.shape).astype(np.float32))
    classes.attach(str(folder), names)
    return tf.train.Checkpoint(model=model).write(str(folder / "ckpt-1"))


def outputs(family, model):
    """What the network gives for each class, with the classes last, and what they all share."""
    detector = detector_of(model)
    if family == "mask_rcnn":
        head, masks = detector.classifier.head, detector.mask_head
        depth = head.class_branch.steps[-1].conv.kernel.shape[0]
        regions = tf.random.stateless_normal((2, 7, 7, depth), (1, 2))
        codes, logits = head(regions, INFERENCE)
        by_class = [logits[:, 1:], tf.transpose(codes, (0, 2, 1)), masks(regions, INFERENCE)]
        return by_class, [logits[:, 0]]
    if family == "yolo":  # An anchor has a box, an objectness and then the classes.
        maps = detector.predict(detector.preprocess(tf.constant(IMAGES))).maps
        rows = [tf.reshape(x, [-1, 5 + model.num_classes]) for x in maps]
        return [x[:, 5:] for x in rows], [x[:, :5] for x in rows]
    found = model.predict(*model.preprocess(tf.constant(IMAGES)))
    if family == "detr":
        logits = found["query_logits"]
        return [logits[..., 1:]], [logits[..., 0], found["query_boxes"]]
    if family == "center_net":
        return [*found["object_center"], *found["segmentation/heatmap"]], found["box/scale"]
    logits = found["class_predictions_with_background"]
    return [logits[..., 1:]], [logits[..., 0], found["box_encodings"]]


@pytest.mark.parametrize("family", ["ssd", "mask_rcnn", "center_net", "yolo", "detr"])
def test_each_class_keeps_its_outputs_under_other_ids_and_beside_new_classes(family, tmp_path):
    trained, model = build(family, 3), build(family, 4)
    names = label_map.from_names(["owl", "fox", "Cat", "dog"])
    report = restoring.fine_tune(model, save(trained, tmp_path), "full", names)
    assert "'owl' had id 3 and has 1" in report.note and "start anew: 'fox'" in report.note

    (old_classes, old_shared), (by_class, shared) = outputs(family, trained), outputs(family, model)
    for old, new in zip(old_classes, by_class, strict=True):
        assert np.ptp(old, axis=-1).max() > 1e-2
        np.testing.assert_allclose(new.numpy()[..., [2, 3, 0]], old, rtol=1e-4, atol=1e-4)
    for old, new in zip(old_shared, shared, strict=True):
        np.testing.assert_allclose(new, old, rtol=1e-4, atol=1e-4)


def test_the_same_number_of_classes_is_matched_too_and_unknown_names_are_not(tmp_path):
    trained, model = build("yolo", 3), build("yolo", 3)
    swapped = label_map.from_names(["dog", "cat", "owl"])
    restoring.fine_tune(model, save(trained, tmp_path / "known"), "full", swapped)
    old, new = (outputs("yolo", each)[0][0].numpy() for each in (trained, model))
    np.testing.assert_allclose(new[..., [1, 0, 2]], old, atol=1e-4)

    unknown = save(trained, tmp_path / "unknown", None)
    assert "names are not known" in restoring.fine_tune(model, unknown, "full", swapped).note
    others = label_map.from_names(["car", "bus"])
    with pytest.raises(AssertionError, match="3 classes"):
        restoring.fine_tune(build("yolo", 2), str(tmp_path / "known"), "full", others)


def test_channels_move_within_each_anchor():
    saved = np.array([10, 11, 12, 20, 21, 22])  # Two anchors, each a background and two classes.
    result = ClassAxis(classes=3, lead=1, width=1).renumbered(saved, np.zeros(8), {1: 2, 3: 1})
    assert result.tolist() == [10, 12, 0, 11, 20, 22, 0, 21]


NAMES = strategies.lists(strategies.sampled_from("abcdef"), min_size=1, unique=True)


@hypothesis.given(NAMES, NAMES)
def test_a_class_has_a_source_only_of_its_own_name(before, after):
    changes = compare(label_map.from_names(before), label_map.from_names(after))
    assert {after[id_ - 1]: before[was - 1] for id_, was in changes.sources.items()} == {
        name: name for name in after if name in before
    }
    assert bool(changes.moved or changes.renamed) == any(map(str.__ne__, before, after))


@pytest.mark.parametrize("command", ["evaluate", "predict", "export"])
def test_no_command_uses_a_checkpoint_under_other_ids(command, tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path / "data", "yolo")
    config = tmp_path / "pipeline.config"
    pipelines.save(pipeline, config)
    prefix = save(build("yolo", 3), tmp_path, label_map.from_names(drawn.SHAPES[::-1]))
    calls = {
        "evaluate": lambda: evaluate(Request(str(tmp_path)), progress=None),
        "predict": lambda: inference.load(config),
        "export": lambda: exporter_lib_v2.export_inference_graph(
            "image_tensor", pipeline, prefix, str(tmp_path / "out")
        ),
    }
    with pytest.raises(InputError, match="had id 3 and has 1"):
        calls[command]()
    assert not list(tmp_path.glob("out/*"))
