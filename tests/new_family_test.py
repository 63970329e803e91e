"""The guide's family, added to a copy of the package as the guide says."""

import json
import shutil
from pathlib import Path

import pytest
import tensorflow as tf

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "samples" / "new_family"
# What generate.py does, but with whichever compiler is installed.
GENERATE = """
import runpy

runpy.run_path("protos/generate.py")["compile_sources"]("--python_out=.", "--pyi_out=.")
"""
# One process runs all commands, as TensorFlow is slow to load.
COMMANDS = """
from object_detection import testing
from object_detection.builders import model_builder
from object_detection.cli.main import main

shapes = ["triangle", "square"]
pipeline = testing.tiny_pipeline("data", "toy", train_images=96, val_images=16, shapes=shapes)
testing.check_detection_model(lambda: model_builder.build(pipeline.model, is_training=True))
pipeline.train_config.num_steps = 150
with open("pipeline.config", "w") as file:
    file.write(str(pipeline))

assert main(["train", "pipeline.config", "--model_dir", "run"]) == 0
assert main(["export", "run", "--out", "exported"]) == 0
assert main(["export", "run", "--out", "lite", "--format", "tflite"]) == 0
assert main(["check", "exported/checkpoint/ckpt-0"]) == 0
assert main(["evaluate", "run", "--json"]) == 0
assert main(["evaluate", "lite", "--json"]) == 0
"""


def add_the_message(package):
    protos = shutil.copytree(ROOT / "protos", package.root.parent / "protos")
    shutil.copyfile(SAMPLE / "toy.proto", protos / "toy.proto")
    text = (ROOT / "protos" / "model.proto").read_text(encoding="utf-8")
    text = text.replace("import ", 'import "object_detection/protos/toy.proto";\nimport ', 1)
    text = text.replace("oneof model {", "oneof model {\n    Toy toy = 1999;", 1)
    (protos / "model.proto").write_text(text, encoding="utf-8")
    package.run("-c", GENERATE)


def test_its_own_files_and_two_edited_lines_train_evaluate_and_export(copied_package):
    add_the_message(copied_package)
    copied_package.add(SAMPLE / "description.py", "config/families/toy.py")
    copied_package.add(SAMPLE / "tiny_toy.config", "config/templates/tiny_toy.config")
    copied_package.add(SAMPLE / "toy", "detectors/toy")
    table = "config/families/__init__.py"
    copied_package.replace(table, "config.families import ", "config.families import toy, ")
    copied_package.replace(table, "for module in (", "for module in (toy, ")
    assert copied_package.edited_lines() == 2

    printed = copied_package.run("-c", COMMANDS)

    assert "Toy, 2 classes" in printed
    tag = "DetectionBoxes_Precision/mAP@.50IOU"
    trained, lite = (json.loads(line)[tag] for line in printed.splitlines()[-2:])
    assert trained > 0.5
    assert lite == pytest.approx(trained, abs=0.05)
    detect = tf.saved_model.load(str(copied_package.root.parent / "exported" / "saved_model"))
    assert detect(tf.zeros([1, 64, 64, 3], tf.uint8))["detection_boxes"].shape == (1, 10, 4)
