"""Runs a tiny model on fixed weights and images, and gives every number that it computes.

It uses only names that the TF2 Object Detection API has too. Run by a Python that has that
library (tf-object-detection-api 0.1 on TensorFlow 2.13), it records what the test expects:

    python tests/parity/recording.py [CASE ...]

With `--replay FOLDER` it loads the recorded checkpoints instead, and writes its numbers there.

A case is a `model` block in cases/. Its weights are drawn from their keys, so only the
checkpoint's object graph and shapes are stored.
"""

import argparse
import hashlib
import json
import pathlib
import tempfile

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from object_detection.builders import model_builder
from object_detection.protos import model_pb2

FOLDER = pathlib.Path(__file__).parent / "cases"
CASES = sorted(path.stem for path in FOLDER.glob("*.config"))
# In training mode these drop blocks or draw proposals, by chance.
RANDOM_IN_TRAINING = {"efficientdet", "faster_rcnn", "mask_rcnn"}
# Without bounds on their activations, and given pixels up to 255, these need smaller kernels.
_RESIDUAL = {"centernet_resnet", "faster_rcnn", "mask_rcnn"}
_OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
# For each image: class from 0, and ymin, xmin, ymax, xmax.
_OBJECTS = [
    {0: (0.11, 0.07, 0.58, 0.49), 2: (0.33, 0.42, 0.94, 0.86)},
    {1: (0.18, 0.23, 0.83, 0.71)},
]


def layout_of(model, folder):
    """The object graph of the model's checkpoint, and the shape under each key."""
    reader = _saved(model, folder)
    types = reader.get_variable_to_dtype_map()
    shapes = sorted(reader.get_variable_to_shape_map().items())
    return reader.get_tensor(_OBJECT_GRAPH), {k: s for k, s in shapes if types[k] == tf.float32}


def write_checkpoint(case, graph, shapes, folder):
    prefix, values = f"{folder}/drawn", [_drawn(case, key, shape) for key, shape in shapes.items()]
    names = [_OBJECT_GRAPH, *shapes]
    tf.raw_ops.SaveV2(
        prefix=prefix,
        tensor_names=names,
        shape_and_slices=[""] * len(names),
        tensors=[tf.constant(value) for value in (graph, *values)],
    )
    return prefix


def build(case, is_training, prefix=None):
    config = text_format.Parse((FOLDER / f"{case}.config").read_text(), model_pb2.DetectionModel())
    if config.center_net.keypoint_label_map_path:
        config.center_net.keypoint_label_map_path = str(FOLDER / "keypoints.pbtxt")
    if tf.__version__.startswith("2.13."):
        tf.keras.backend.set_learning_phase(is_training)
    model = model_builder.build(config, is_training)
    if prefix:
        tf.train.Checkpoint(model=model).read(prefix).expect_partial()
    return model


def numbers(case, prefix, keys, folder):
    """Arrays by name. `gradient_norms` and `batch_norm_updates` have one value for each key."""
    model = build(case, False, prefix)
    with tf.GradientTape() as tape:
        pixels, shapes, predictions = _predict(model)
        losses = model.loss(predictions, shapes)
        total = sum(tf.reduce_sum(loss) for loss in losses.values())
    found = {name: tf.reduce_sum(loss) for name, loss in losses.items()}
    found |= {"pixels": pixels[:, ::7, ::7], "regularization": sum(model.regularization_losses())}
    detections = model.postprocess(predictions, shapes)
    for name in ("boxes", "scores", "classes", "masks", "keypoints"):
        if f"detection_{name}" in detections:
            found[f"detection_{name}"] = detections[f"detection_{name}"]

    # Saved in place of the weights, each gradient gets the key of its variable.
    trainable = list(model.trainable_variables)
    gradients = tape.gradient(total, trainable, unconnected_gradients="zero")
    for variable in model.variables:
        variable.assign(tf.zeros_like(variable))
    for variable, gradient in zip(trainable, gradients, strict=True):
        variable.assign(tf.convert_to_tensor(gradient))
    reader = _saved(model, folder)
    found["gradient_norms"] = [np.linalg.norm(reader.get_tensor(key)) for key in keys]

    if case not in RANDOM_IN_TRAINING:
        model = build(case, True, prefix)
        _predict(model)
        reader = _saved(model, folder)
        # An hourglass stores its variances differently: see docs/migrating.md.
        kind = "/moving_mean" if case == "centernet_keypoints" else "/moving_"
        moving = [key for key in keys if kind in key]
        moves = [reader.get_tensor(key) - _drawn(case, key, keys[key]) for key in moving]
        found["batch_norm_updates"] = [np.linalg.norm(move) for move in moves]
    return {name: np.asarray(value, np.float32) for name, value in found.items()}


def _saved(model, folder):
    return tf.train.load_checkpoint(tf.train.Checkpoint(model=model).write(f"{folder}/saved"))


def _drawn(case, key, shape):
    """Values that carry an image through a deep network, without its fading or overflowing."""
    seed = int.from_bytes(hashlib.sha256(key.encode()).digest()[:4], "big")
    noise = np.random.RandomState(seed).uniform(-1, 1, shape)
    name = key.split("/")[-3]
    if name.endswith("kernel"):
        inputs = np.prod(shape) / (shape[2] if name == "depthwise_kernel" else shape[-1])
        gain = 4 if case not in _RESIDUAL else 1e-3 if shape[-2] == 3 else 3
        return np.float32(noise * np.sqrt(gain / inputs))
    return np.float32(0.05 * noise if name in ("bias", "beta", "moving_mean") else 1 + 0.2 * noise)


def _predict(model):
    images = np.random.RandomState(0).uniform(0, 120, (2, 80, 100, 3)).astype(np.float32)
    for image, objects in zip(images, _OBJECTS, strict=True):
        for label, box in objects.items():
            image[_area(box, 80, 100)][..., label] += 130
    pixels, shapes = model.preprocess(tf.constant(images))
    boxes = [np.float32(list(objects.values())) for objects in _OBJECTS]
    masks = [np.zeros((len(rows), *pixels.shape[1:3]), np.float32) for rows in boxes]
    for mask, box in zip(
        (mask for each in masks for mask in each), np.concatenate(boxes), strict=True
    ):
        inside = mask[_area(box, *mask.shape)]
        inside += np.tri(*inside.shape)
    corners = [rows[:, [[0, 1], [2, 1], [2, 3]]] * 0.9 + 0.05 for rows in boxes]
    model.provide_groundtruth(
        [tf.constant(rows) for rows in boxes],
        [tf.one_hot(list(objects), 3) for objects in _OBJECTS],
        groundtruth_masks_list=[tf.constant(each) for each in masks],
        groundtruth_keypoints_list=[tf.constant(each) for each in corners],
        groundtruth_weights_list=[tf.ones(len(rows)) for rows in boxes],
    )
    return pixels, shapes, model.predict(pixels, shapes)


def _area(box, height, width):
    top, left, bottom, right = np.int32(np.multiply(box, [height, width] * 2))
    return np.s_[top:bottom, left:right]


def record(case, folder):
    model = build(case, False)
    _predict(model)
    graph, shapes = layout_of(model, folder)
    found = numbers(case, write_checkpoint(case, graph, shapes, folder), shapes, folder)
    # Values that are all zero, or all alike, would hide a fault.
    for name, values in found.items():
        assert np.isfinite(values).all() and (values.any() or name == "regularization"), name
    assert len(np.unique(found["detection_scores"])) > 4
    layout = {"graph": np.frombuffer(graph, np.uint8), "shapes": np.bytes_(json.dumps(shapes))}
    np.savez_compressed(FOLDER / f"{case}.npz", **layout, **found)


def replay(case, folder, out):
    recorded = np.load(FOLDER / f"{case}.npz")
    graph, shapes = recorded["graph"].tobytes(), json.loads(recorded["shapes"].item())
    found = numbers(case, write_checkpoint(case, graph, shapes, folder), shapes, folder)
    saved = tf.train.list_variables(f"{folder}/saved")
    shapes = {key: shape for key, shape in saved if key.startswith("model/")}
    np.savez(out / f"{case}.npz", shapes=np.bytes_(json.dumps(shapes)), **found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--replay", type=pathlib.Path)
    args = parser.parse_args()
    # On several threads, the gradient of `crop_and_resize` loses some of its terms.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    for name in args.cases:
        with tempfile.TemporaryDirectory() as scratch:
            replay(name, scratch, args.replay) if args.replay else record(name, scratch)
