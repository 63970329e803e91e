"""From one checkpoint and the same images, we compute what the TF2 Object Detection API does."""

import json
import pathlib
import runpy
import types

import numpy as np
import pytest

recording = types.SimpleNamespace(
    **runpy.run_path(str(pathlib.Path(__file__).with_name("recording.py")))
)


@pytest.mark.parametrize("case", recording.CASES)
def test_keys_losses_gradients_statistics_and_detections_are_the_originals(case, tmp_path):
    expected = dict(np.load(recording.FOLDER / f"{case}.npz"))
    graph, shapes = expected.pop("graph").tobytes(), json.loads(expected.pop("shapes").item())
    prefix = recording.write_checkpoint(case, graph, shapes, tmp_path)

    found = recording.numbers(case, prefix, shapes, tmp_path)

    saved = recording.tf.train.list_variables(f"{tmp_path}/saved")
    assert {key: shape for key, shape in saved if key.startswith("model/")} == shapes
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        # Sums in another order leave noise, in proportion to the usual size of such values.
        noise = 1e-3 * np.median(np.abs(values)) + 1e-6
        np.testing.assert_allclose(found[name], values, rtol=2e-3, atol=noise, err_msg=name)
