"""The guide's backbone, added to a copy of the package as the guide says."""

import json
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format

from object_detection import testing

MODULE = Path(__file__).parents[1] / "samples" / "new_backbone" / "tinynet.py"
ROW = '    "tinynet": Backbone("tinynet.TinyNet", ZERO_TO_ONE),\n'
# One process runs all commands, as TensorFlow is slow to load.
COMMANDS = """
from object_detection.cli.main import main

assert main(["check", "pipeline.config"]) == 0
assert main(["train", "pipeline.config", "--model_dir", "run"]) == 0
assert main(["export", "run", "--out", "exported"]) == 0
assert main(["evaluate", "run", "--json"]) == 0
"""


def test_one_module_and_one_row_train_evaluate_and_export(copied_package, tmp_path):
    copied_package.add(MODULE, "nn/backbones/tinynet.py")
    copied_package.replace("config/backbones.py", "BACKBONES = {\n", "BACKBONES = {\n" + ROW)
    assert copied_package.edited_lines() == 1

    folder, pipeline = copied_package.root.parent, testing.tiny_pipeline(tmp_path / "data")
    pipeline.model.ssd.feature_extractor.type = "tinynet"
    pipeline.train_config.num_steps, pipeline.train_config.seed = 150, 0
    (folder / "pipeline.config").write_text(text_format.MessageToString(pipeline))
    printed = copied_package.run("-c", COMMANDS)

    report = json.loads(printed.splitlines()[-1])
    assert report["DetectionBoxes_Precision/mAP@.50IOU"] > 0.3
    shapes = dict(tf.train.list_variables(str(folder / "run")))
    stem = "model/_feature_extractor/classification_backbone/layer_with_weights-0/kernel"
    assert shapes[f"{stem}/.ATTRIBUTES/VARIABLE_VALUE"] == [3, 3, 3, 8]
    detect = tf.saved_model.load(str(folder / "exported" / "saved_model"))
    assert detect(tf.zeros([1, 64, 64, 3], tf.uint8))["detection_boxes"].shape == (1, 10, 4)
