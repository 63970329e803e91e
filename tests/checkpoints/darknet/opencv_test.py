"""The published networks at their full width, against OpenCV's implementation of them."""

import filecmp
import types

import numpy as np
import pytest
import tensorflow as tf

from object_detection.checkpoints import darknet
from object_detection.compat.adapters import detector_of

# Of yolov3.cfg and yolov3-tiny.cfg, and of the files that go with them.
PUBLISHED = {
    "yolov3": {
        "bytes": 248_007_048,
        "yolo": [82, 94, 106],
        "routes": ["-4", "-1,61", "-4", "-1,36"],
        "masks": ["6,7,8", "3,4,5", "0,1,2"],
        "anchors": "10,13,16,30,33,23,30,61,62,45,59,119,116,90,156,198,373,326",
    },
    "yolov3_tiny": {
        "bytes": 35_434_956,
        "yolo": [16, 23],
        "routes": ["-4", "-1,8"],
        "masks": ["3,4,5", "0,1,2"],
        "anchors": "10,14,23,27,37,58,81,82,135,169,344,319",
    },
}


@pytest.fixture(scope="module", params=PUBLISHED)
def network(request, yolo, write_random_weights, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("darknet"), yolo(request.param, depth_multiplier=1)
    cfg, weights = folder / "net.cfg", folder / "random.weights"
    darknet.write_cfg(model, cfg)
    write_random_weights(cfg, weights)
    darknet.read_weights(model, weights)
    yield types.SimpleNamespace(name=request.param, model=model, cfg=cfg, weights=weights)
    for path in folder.iterdir():
        path.unlink()


def test_the_files_are_laid_out_as_the_published_ones(network, sections_of):
    written = network.weights.with_name("written.weights")
    darknet.write_weights(network.model, written)
    assert filecmp.cmp(written, network.weights, shallow=False)
    sections = sections_of(network.cfg)[1:]
    outputs = [section for section in sections if section["kind"] == "yolo"]
    assert PUBLISHED[network.name] == {
        "bytes": written.stat().st_size,
        "yolo": [sections.index(section) for section in outputs],
        "routes": [section["layers"] for section in sections if section["kind"] == "route"],
        "masks": [section["mask"] for section in outputs],
        "anchors": outputs[0]["anchors"],
    }


def test_opencv_gives_the_same_boxes_and_scores(network):
    cv2 = pytest.importorskip("cv2")
    if not hasattr(cv2.dnn, "readNetFromDarknet"):
        pytest.skip("OpenCV 5 reads no Darknet files.")
    image = np.random.default_rng(1).integers(0, 256, (64, 96, 3), np.uint8)
    net = cv2.dnn.readNetFromDarknet(str(network.cfg), str(network.weights))
    net.setInput(cv2.dnn.blobFromImage(image, 1 / 255))
    theirs = np.concatenate(net.forward(net.getUnconnectedOutLayersNames())[::-1])
    centers, sizes = theirs[:, [1, 0]], theirs[:, [3, 2]]
    their_boxes = np.concatenate([centers - sizes / 2, centers + sizes / 2], axis=1)

    detector = detector_of(network.model)
    inputs = detector.preprocess(tf.constant(image[None], tf.float32))
    found = detector.detect(detector.predict(inputs), inputs.true_shapes)
    boxes, scores = found.raw_boxes, found.raw_scores
    assert 0.05 < np.std(scores) < 0.3  # Neither level nor saturated, which would hide a fault.
    np.testing.assert_allclose(boxes[0], their_boxes, rtol=0, atol=1e-3)
    np.testing.assert_allclose(scores[0], theirs[:, 5:], rtol=0, atol=1e-3)
