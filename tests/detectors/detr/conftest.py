import json
import pathlib
import runpy
import types

import pytest

RECORDING = types.SimpleNamespace(
    **runpy.run_path(str(pathlib.Path(__file__).with_name("transformers_recording.py")))
)


@pytest.fixture
def recording():
    return RECORDING


@pytest.fixture
def recorded():
    """Gives a fresh copy of a case of transformers_cases/."""
    return lambda name: json.loads((RECORDING.FOLDER / f"{name}.json").read_text())
