import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat.adapters import detector_of
from object_detection.exporting.split_detector import SplitDetector
from object_detection.nn.extractor import Extractor, NoNeck, Standardize
from object_detection.ops import resize

PIXELS = tf.constant(np.random.default_rng(0).uniform(1, 255, (1, 64, 64, 3)), tf.float32)
PER_CHANNEL = Standardize((100.0, 110.0, 120.0), (50.0, 60.0, 70.0))
TWO_STEPS = Standardize((1.0, 2.0, 3.0), (4.0, 5.0, 6.0), bgr=True, then=PER_CHANNEL)


class UsersFeatures:
    def __init__(self, normalize):
        self.normalize = normalize

    def affine(self, channels):
        return None


def own(normalization):
    return Extractor(normalization, None, NoNeck([]))


FEATURES = {
    "per channel": own(PER_CHANNEL),
    "one value": own(Standardize((127.5,), (127.5,))),
    "two steps": own(TWO_STEPS),
    "a user's": UsersFeatures(lambda images: images[..., ::-1] / 50 - 1),
    "a user's, not affine": UsersFeatures(tf.sqrt),
}


@pytest.fixture(scope="module", params=["ssd", "yolo"])
def detector(request):
    """SSD pads after normalising, and YOLO before."""
    return detector_of(model_builder.build(testing.tiny_model_config(request.param), False))


def with_input(detector, resizer, features):
    changed = detector.with_resizer(resizer)
    changed.extractor = FEATURES[features]
    return changed


@pytest.mark.parametrize("grayscale", [False, True])
@pytest.mark.parametrize("features", FEATURES)
def test_any_normalisation_can_start_from_the_unit_range(detector, features, grayscale):
    detector = with_input(detector, resize.FixedShape(64, 64, grayscale=grayscale), features)
    normalized = SplitDetector(detector).normalize(PIXELS / 127.5 - 1, 127.5, 127.5)
    np.testing.assert_allclose(normalized, detector.preprocess(PIXELS).images, atol=1e-3)


@pytest.mark.parametrize("fill", [(), (1.0, 2.0, 3.0)])
@pytest.mark.parametrize("features", list(FEATURES)[:-1])
def test_the_recorded_colour_becomes_the_models_own_padding(detector, features, fill):
    detector = with_input(detector, resize.KeepAspectRatio(32, 64, True, fill), features)
    color = SplitDetector(detector).describe_input()["padding"]["color"]
    padding = detector.preprocess(PIXELS).images[0, -1, -1]
    np.testing.assert_allclose(detector.extractor.normalize(tf.constant(color)), padding, atol=1e-3)


def test_padding_after_a_normalisation_that_is_not_affine_is_refused():
    ssd = detector_of(model_builder.build(testing.tiny_model_config(), False))
    detector = with_input(ssd, resize.KeepAspectRatio(32, 64, True), "a user's, not affine")
    with pytest.raises(ValueError, match="no one colour"):
        SplitDetector(detector).describe_input()
