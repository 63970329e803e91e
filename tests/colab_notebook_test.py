"""Runs the cells of samples/colab.ipynb in IPython, with its commands in this process."""

import importlib
import json
import shlex
import sys
import types
import zipfile
from pathlib import Path

import huggingface_hub
import pytest
import tensorflow as tf
from huggingface_hub.errors import LocalEntryNotFoundError
from IPython.core.interactiveshell import InteractiveShell
from packaging.requirements import Requirement
from traitlets.config import Config

from object_detection import inference
from object_detection.cli import main
from object_detection.engine.training import devices

ROOT = Path(__file__).resolve().parents[1]
CELLS = json.loads((ROOT / "samples/colab.ipynb").read_text("utf-8"))["cells"]
SETTINGS, INSTALL, *REST = ("".join(c["source"]) for c in CELLS if c["cell_type"] == "code")
QUICKLY = [
    "--set=train_config.seed=1",
    "--set=train_config.freeze_variables=resnet18",
    "--set=model.ssd.image_resizer.fixed_shape_resizer.height=64",
    "--set=model.ssd.image_resizer.fixed_shape_resizer.width=64",
]


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """pip and TensorBoard only note their arguments: .ci/run installs and serves for real."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    calls = {}

    def system(line):
        program, *arguments = shlex.split(shell.var_expand(line))
        arguments += QUICKLY if arguments[0] == "train" else []
        assert program == "object-detection" and main.main(arguments) == 0

    def noting(name):
        return lambda line: calls.update({name: shlex.split(line)})

    def run(*cells, **settings):
        shell.run_cell(SETTINGS).raise_error()
        assert settings.keys() <= shell.user_ns.keys()
        shell.push(settings)
        for cell in cells:
            shell.run_cell(cell).raise_error()

    shell.system = system
    shell.register_magic_function(noting("pip"), magic_name="pip")
    # `tensorboard.notebook` as an attribute is a lazy stand-in, which the magic does not look at.
    magics = importlib.import_module("tensorboard.notebook")
    monkeypatch.setattr(magics, "start", noting("tensorboard"))
    yield types.SimpleNamespace(run=run, calls=calls)
    InteractiveShell.clear_instance()


def test_the_cells_lead_from_drawn_shapes_to_an_export(notebook, monkeypatch):
    def offline(*_, **__):
        raise LocalEntryNotFoundError("no connection")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr(devices, "choose_strategy", tf.distribute.get_strategy)
    notebook.run(INSTALL, *REST, SOURCE=str(ROOT), RUN="my run", MINUTES=0.01)

    assert notebook.calls["tensorboard"] == ["--logdir", "my run"]
    assert list(Path("my run").rglob("*tfevents*"))
    assert "circle" in Path("report.html").read_text("utf-8")
    with zipfile.ZipFile("detector.zip") as archive:
        archive.extractall("downloaded")
    model = inference.load("downloaded/model.tflite")
    assert sorted(model.class_names.values()) == ["circle", "square"]


@pytest.mark.parametrize(
    ("source", "file_format", "url", "extras"),
    [
        (str(ROOT), "tflite", ROOT.as_uri(), set()),
        ("git+file:///a/clone", "onnx", "git+file:///a/clone", {"onnx"}),
    ],
)
def test_it_installs_from_a_path_or_from_git(notebook, source, file_format, url, extras):
    notebook.run(INSTALL, SOURCE=source, FORMAT=file_format)
    verb, *_, text = notebook.calls["pip"]
    requirement = Requirement(text)
    assert (verb, requirement.url, requirement.extras) == ("install", url, extras)


def test_it_never_installs_the_package_of_that_name_on_pypi(notebook):
    with pytest.raises(FileNotFoundError):
        notebook.run(INSTALL, SOURCE="object-detection")
    assert not notebook.calls
