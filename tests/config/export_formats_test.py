import subprocess
import sys

import pytest

from object_detection.config import export_formats


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("out/model_int8.tflite", "model_int8.tflite"),
        ("out/model_without_suppression.onnx", "model_without_suppression.onnx"),
        ("out/Renamed.TFLITE", "model.tflite"),
        ("out/saved_model", None),
        ("out/pipeline.config", None),
    ],
)
def test_a_file_is_known_by_its_name_or_else_its_suffix(path, file):
    row = export_formats.of_file(path)
    assert (row and row.file) == file


def test_no_two_formats_share_a_file():
    assert len(set(export_formats.FILES)) == len(export_formats.FORMATS)


def test_the_help_lists_every_format_and_inference_imports_without_tensorflow():
    script = """
import sys
sys.modules["tensorflow"] = None
from object_detection.inference import Model, Result, load
from object_detection.cli import main
main.main(["export", "--help"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    text = " ".join(done.stdout.split())
    assert all(row.name in text and row.summary in text for row in export_formats.FORMATS)
