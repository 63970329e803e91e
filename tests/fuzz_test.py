"""A seeded, quick part of benchmarks/fuzz.py: damaged input gives a result or an `InputError`."""

import collections
import importlib
import pathlib
import random

import pytest

from object_detection.core.errors import InputError


def damaged(data, words, draw):
    for _ in range(draw.randint(1, 2)):
        start = draw.randrange(len(data) + 1)
        piece = draw.choice([b"", draw.randbytes(1), draw.choice(words), data[start:][:20]])
        data = data[:start] + piece + data[start + draw.choice([0, 1, len(piece), 8]) :]
    return data


@pytest.mark.parametrize(
    "name", ["config_text", "label_maps", "records", "darknet_weights", "yolo", "csv"]
)
def test_damaged_input_is_read_or_refused_with_a_fix(name, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(pathlib.Path(__file__).parents[1] / "benchmarks")
    target = importlib.import_module("fuzz_targets").TARGETS[name](tmp_path)
    draw, outcomes = random.Random(0), collections.Counter()
    for _ in range(150):
        try:
            target.read(damaged(draw.choice(target.seeds), target.words, draw))
            outcomes["read"] += 1
        except InputError as error:
            assert "Fix: " in str(error)
            outcomes["refused"] += 1
    assert outcomes["read"] >= 3  # The damage is light enough to get past the first check.
