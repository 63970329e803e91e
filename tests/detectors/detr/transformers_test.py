"""From the same folder and images, we compute what `transformers` does."""

import numpy as np
import pytest
import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.checkpoints.pretrained import pytorch
from object_detection.compat import adapters
from object_detection.config.families import detr
from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth, Inputs
from object_detection.detectors.detr import hub_keys, hub_weights
from object_detection.detectors.detr.types import to_corners

CASES = ["detr", "d_fine", "rf_detr"]


def loaded(folder):
    config = detr.FAMILY.read_hub_folder(str(folder)).model.config().model
    detector = adapters.detector_of(model_builder.build(config, is_training=True))
    for variable, value in detector.read_hub_weights(str(folder / "model.safetensors"), None):
        variable.assign(value)
    return detector


def check_detections(detector, recording, case):
    inputs = detector.preprocess(tf.cast(recording.photo()[None], tf.float32))
    found = detector.detect(detector.predict(inputs), inputs.true_shapes)
    expected = case["detections"]
    order = np.argsort(expected["scores"])[::-1][:10]
    # The first label is "N/A", so it goes last and the others keep their numbers as ids.
    classes = (np.array(expected["labels"]) - 1) % detector.num_classes
    boxes = np.clip(expected["boxes"], 0, 1)[:, [1, 0, 3, 2]]
    for row in order:
        same = np.abs(found.boxes[0] - boxes[row]).max(axis=1) < 1e-3
        same &= np.abs(found.scores[0] - expected["scores"][row]) < 1e-3
        assert classes[row] in found.classes[0][same].numpy(), row
    assert found.count.numpy().tolist() == [len(boxes)]


def check_training(detector, recording, case, side):
    images, sizes = recording.batch_images(side)
    inputs = Inputs(tf.constant(images), tf.constant([[*size, 3] for size in sizes], tf.int32))
    rows = np.zeros((len(sizes), 4, 5), np.float32)
    for image, (_, objects) in zip(rows, recording.BATCH, strict=True):
        image[: len(objects)] = objects
    # That library's boxes are relative to what the model's are, and ours to the padded input.
    shares = np.tile(sizes / side, 2)[:, None] if detector.masks_padding else 1
    present = np.float32(rows[..., 0] > 0)
    truth = GroundTruth(
        boxes=to_corners(rows[..., 1:]) * np.float32(shares),
        classes=tf.one_hot(np.int32(rows[..., 0]) - 1, detector.num_classes),
        weights=tf.constant(present),
        count=tf.constant(present.sum(axis=1), tf.int32),
    )
    mode = Mode(training=True, for_cpu=True)
    with tf.GradientTape() as tape:
        predictions = detector.predict(inputs, mode, truth)
        loss = sum(detector.losses(predictions, inputs.true_shapes, truth, mode).values())
    assert float(loss) == pytest.approx(case["loss"], rel=1e-4)

    names = dict(hub_weights.published_names(detector.extractor, detector.transformer))
    variables = {
        f"{names[layer]}.{pytorch.key_of(name)}": variable
        for layer in names
        for name, variable in layer.weights.items()
        if layer.trainable and variable.trainable
    }
    gradients = tape.gradient(loss, variables, unconnected_gradients="zero")
    norms = {key: float(tf.norm(tf.convert_to_tensor(x))) for key, x in gradients.items()}
    rules = hub_weights.SPELLINGS[type(detector.transformer)].of_files
    expected = {hub_keys.respelled(key, rules): x for key, x in case["gradient_norms"].items()}
    # That library freezes the whole of its own ResNet.
    trained_here = {key for key in norms.keys() - expected.keys() if norms[key]}
    assert all(case["config"]["model_type"] == "detr" and "backbone" in k for k in trained_here)
    noise = 1e-5 * max(expected.values())  # Some gradients are zero but for rounding.
    assert {key: norms[key] for key in expected} == pytest.approx(expected, rel=1e-3, abs=noise)


@pytest.mark.parametrize("name", CASES)
def test_detections_losses_and_gradients_are_those_of_transformers(
    name, recording, recorded, tmp_path
):
    case = recorded(name)
    detector = loaded(recording.write_folder(case, tmp_path))
    check_detections(detector, recording, case)
    check_training(detector, recording, case, recording.SIDE)
