import json
import pathlib
import re
import subprocess
import sys

import pytest

from object_detection.engine.file_checks import check_file

ROOT = pathlib.Path(__file__).parents[2]
SCRIPT = """\
import tensorflow as tf
from object_detection import model_lib, inputs
from object_detection.core import (
    standard_fields as fields,
    box_list,
)
from object_detection.protos import pipeline_pb2, input_reader_pb2
from object_detection.utils import ops as utils_ops, label_map_utils
import object_detection.models.keras_models.resnet_v1
try:
    from object_detection.metrics import lvis_evaluation
except (OSError, ImportError):
    pass
utils_ops.tf = tf.compat.v1
open("ran", "w")

def main(inputs):
    inputs.shape, fields.InputDataFields.image, box_list.BoxList
    pipeline_pb2.TrainEvalPipelineConfig(), input_reader_pb2.PNG_MASKS
    model_lib.create_estimator_and_inputs(model_lib.unstack_batch)
    utils_ops.meshgrid, utils_ops.reframe_box_masks_to_image_masks
    from object_detection.builders.preprocessor_builder import build
"""


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(name, text):
        (tmp_path / name).write_text(text)
        return check_file(name).to_json()

    return check


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]
    text = {"cell_type": "markdown", "source": "import object_detection.exporter"}
    return json.dumps({"cells": [text, *cells]})


def named(messages):
    return [re.match(r"(.*?): `(?:object_detection\.)?(.*?)`", each).groups() for each in messages]


def test_each_missing_name_is_listed_once_with_its_line(checked):
    report = checked("a.py", SCRIPT)
    assert (report["kind"], report["ok"]) == ("script", False)
    assert named(report["errors"]) == [
        ("a.py, line 5", "core.box_list"),
        ("a.py, line 8", "utils.label_map_utils"),
        ("a.py, line 9", "models"),
        ("a.py, line 20", "model_lib.create_estimator_and_inputs"),
        ("a.py, line 21", "utils.ops.meshgrid"),
        ("a.py, line 22", "builders.preprocessor_builder"),
    ]
    assert named(report["warnings"]) == [("a.py, line 11", "metrics.lvis_evaluation")]
    assert "Write `object_detection.utils.label_map_util`" in report["errors"][1]
    assert "data_augmentation_options" in report["errors"][5]


def test_the_check_and_the_import_give_the_same_advice(checked):
    statement = "from object_detection.core import losses"
    with pytest.raises(ImportError) as caught:
        exec(statement, {})
    (error,) = checked("a.py", statement)["errors"]
    assert error.split("Fix: ")[1] == str(caught.value).split("Fix: ")[1]


def test_a_notebook_is_read_cell_by_cell_past_its_magics(checked):
    text = notebook(
        "%%bash\ncp object_detection/packages/tf2/setup.py .\npython object_detection/exporter.py",
        "%matplotlib inline\nif True:\n  !pip install a \\\n    b\nfiles = !ls\n"
        "from object_detection import eval_util",
        "pip install c\n%%time\neval_util.write_metrics(eval_util.get_evaluators)",
        "!python models/research/object_detection/model_main_tf2.py\n"
        "!python -m object_detection.model_main",
        "%%writefile a.config\nmodel { ssd {",
        "%%writefile a.py\nimport object_detection.legacy.train",
        "print 'old'",
        "  import object_detection.utils.shape_utils\n  x = 1",
    )
    report = checked("a.ipynb", text)
    assert report["kind"] == "notebook"
    assert named(report["errors"]) == [
        ("a.ipynb, cell 2, line 3", "exporter"),
        ("a.ipynb, cell 4, line 3", "eval_util.write_metrics"),
        ("a.ipynb, cell 5, line 2", "model_main"),
        ("a.ipynb, cell 7, line 2", "legacy"),
        ("a.ipynb, cell 9, line 1", "utils.shape_utils"),
    ]
    (warning,) = report["warnings"]
    assert warning.startswith("a.ipynb, cell 8, line 1: This is not valid Python 3")


@pytest.mark.parametrize(
    ("name", "text", "level", "message"),
    [
        ("a.py", "x = (", "errors", "line 1: This is not valid Python 3"),
        ("a.py", "x = " + "-" * 50000 + "1", "errors", "not valid Python 3"),
        ("a.ipynb", "<html>", "errors", "not a notebook"),
        ("a.ipynb", '{"cells": [3]}', "errors", "not a notebook"),
        ("a.py", "from models.research.object_detection import inputs", "errors", "cloned"),
        ("a.py", "from utils import label_map_util", "warnings", "object_detection.utils"),
        (
            "a.py",
            "import tensorflow as tf\ntf.keras.backend.set_learning_phase(True)",
            "warnings",
            "line 2: .* Set TF_USE_LEGACY_KERAS=1",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_other_faults(checked, name, text, level, message):
    (found,) = checked(name, text)[level]
    assert re.search(message, found)


def test_old_keras_code_is_fine_once_the_variable_is_set(checked):
    old = "import tensorflow as tf\ntf.keras.optimizers.legacy.SGD()"
    assert not checked("a.ipynb", notebook("%env TF_USE_LEGACY_KERAS=1", old))["warnings"]


def test_every_documented_name_and_our_own_samples_pass(checked):
    rows = re.findall(r"(?m)^\| `([\w.]+)` \| (`.*)", (ROOT / "docs/api.md").read_text("utf-8"))
    names = [
        f"from object_detection.{module} import {name}"
        for module, cell in rows
        if not module.endswith(".py")
        for name in re.match(r"(`\w+`(, )?)*", cell)[0].replace(",", "").replace("`", "").split()
    ]
    assert len(names) > 100
    assert checked("all.py", "\n".join(names))["errors"] == []
    for sample in [*ROOT.glob("samples/*.py"), *ROOT.glob("samples/*.ipynb")]:
        assert check_file(sample).to_json()["errors"] == []


def test_the_command_runs_nothing_and_loads_no_tensorflow(tmp_path):
    (tmp_path / "a.py").write_text(SCRIPT)
    code = (
        "import sys; from object_detection.cli.main import main;"
        "print(main(['check', 'a.py']), 'tensorflow' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.startswith("a.py (script): 6 errors, 1 warning\n"), done.stderr
    assert "  Error: line 5: `object_detection.core.box_list` is not offered." in done.stdout
    assert done.stdout.endswith("2 False\n") and not (tmp_path / "ran").exists()
