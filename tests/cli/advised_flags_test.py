"""A flag that a message names exists on every command that can print the message."""

import ast
import pathlib
import re

import pytest

import object_detection
from object_detection.cli import main

PACKAGE = pathlib.Path(object_detection.__file__).parent
FITTING, SCORING = ["init", "train"], ["evaluate", "export"]
PRINTED_BY = {
    "data/annotations/*.py": ["convert", "check", *FITTING, *SCORING],
    "data/class_numbering.py": ["convert", *FITTING],
    "engine/autoconfig/records.py": FITTING,
    "engine/autoconfig/refreshing.py": ["train"],
    "engine/evaluation/datasets.py": SCORING,
    "engine/rewriting.py": ["convert"],
    "inference/comparison.py": ["compare"],
    "inference/counting.py": ["predict"],
    "engine/evaluation/report.py": ["evaluate"],
    "inference/evaluation.py": ["evaluate"],
    "config/export_formats.py": ["export"],
    "exporting/command.py": ["export"],
    "inference/prediction*.py": ["predict"],
    "exporting/sample_images.py": ["export"],
    "outputs/*.py": ["demo", "convert", "predict", *FITTING, *SCORING],
}


def flags_in(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    # Advice about another command names that command first, in backticks or in brackets.
    own = (re.sub(r"`.*?`|\(in \w+, .*?\)", "", text) for text in texts if isinstance(text, str))
    return {flag for text in own for flag in re.findall(r"(?<![\w-])--[a-z_]+", text)}


@pytest.mark.parametrize(("pattern", "commands"), PRINTED_BY.items())
def test_advised_flags_exist(pattern, commands, capsys):
    advised = set().union(*map(flags_in, PACKAGE.glob(pattern)))
    assert advised
    for command in commands:
        with pytest.raises(SystemExit):
            main.main([command, "--help"])
        offered = set(re.findall(r"^  (--\w+)", capsys.readouterr().out, re.MULTILINE))
        assert advised <= offered, command
