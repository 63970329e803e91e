"""From one checkpoint and the same images, we compute what the TF2 Object Detection API does."""

import json
import pathlib
import subprocess
import sys

import numpy as np
import pytest

FOLDER = pathlib.Path(__file__).parent


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    """In a process of its own, as the count of threads is fixed once TensorFlow has run."""
    folder = tmp_path_factory.mktemp("replayed")
    subprocess.run([sys.executable, FOLDER / "recording.py", "--replay", folder], check=True)
    return folder


@pytest.mark.parametrize("case", sorted(path.stem for path in FOLDER.glob("cases/*.config")))
def test_keys_losses_gradients_statistics_and_detections_are_the_originals(case, replayed):
    expected = dict(np.load(FOLDER / "cases" / f"{case}.npz"))
    del expected["graph"]
    found = dict(np.load(replayed / f"{case}.npz"))
    assert json.loads(found.pop("shapes").item()) == json.loads(expected.pop("shapes").item())
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        # Sums in another order leave noise, in proportion to the usual size of such values.
        noise = 1e-3 * np.median(np.abs(values)) + 1e-6
        np.testing.assert_allclose(found[name], values, rtol=2e-3, atol=noise, err_msg=name)
