"""Detection transformers in each format."""

import numpy as np
import pytest
from google.protobuf import text_format

from object_detection import inference, testing
from object_detection.core.errors import InputError
from object_detection.exporting.command import Request, export

SMOOTH = "resize_method: ANTIALIASED_BILINEAR"
RESIZERS = {
    "detr": "keep_aspect_ratio_resizer { min_dimension: 48 max_dimension: 80"
    f" rounding: LONG_SIDE_DOWN {SMOOTH} }}",
    "d_fine": f"fixed_shape_resizer {{ height: 64 width: 96 {SMOOTH} }}",
    "rf_detr": "fixed_shape_resizer { height: 48 width: 48 resize_method: CENTERED_BILINEAR }",
}


def disturb(detector, inputs):
    """Many layers start at zero, which would hide a fault in them."""
    random = np.random.default_rng(0)
    for variable in detector.transformer.variables:
        variable.assign_add(random.normal(0, 0.1, variable.shape).astype(np.float32))


@pytest.fixture(scope="module", params=RESIZERS)
def run(request, untrained, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    pipeline = testing.tiny_pipeline(folder, request.param, train_images=1, val_images=2)
    pipeline.model.detr.image_resizer.Clear()
    text_format.Merge(RESIZERS[request.param], pipeline.model.detr.image_resizer)
    return untrained(pipeline, folder / "run", adjust=disturb)


@pytest.mark.parametrize("file_format", ["saved_model", "onnx", "tflite"])
def test_the_export_detects_what_the_checkpoint_does(run, file_format, command, scene, tmp_path):
    line = command("export", run, "--out", tmp_path, "--format", file_format)
    assert line["agreement"] == 1 and line["compared_detections"] >= 6
    # TFLite stretches what DETR would mask, so there only a square gives the same input.
    side = min(scene.pixels.shape[:2])
    image = scene.pixels[:side, :side] if file_format == "tflite" else scene.pixels[:88]
    found, expected = (inference.load(x).detect(image, threshold=0) for x in (line["path"], run))
    assert np.ptp(expected.scores) > 0.005
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-3)
    np.testing.assert_allclose(np.sort(found.boxes, 0), np.sort(expected.boxes, 0), atol=0.2)


@pytest.mark.parametrize("run", ["d_fine", "rf_detr"], indirect=True)
def test_int8_is_refused_where_it_would_round_the_numbers_of_cells(run, tmp_path):
    with pytest.raises(InputError, match=r"(?s)int8 is too coarse.*--format tflite"):
        export(Request(str(run), str(tmp_path), format="tflite_int8"), progress=None)
    assert not list(tmp_path.iterdir())
