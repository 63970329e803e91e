"""The benchmarks reach into the engine, so a change there can break them. No time is checked."""

import importlib
import os
import pathlib
import types
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.nn.layers import Conv, DepthwiseConv
from object_detection.nn.style import Style


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(pathlib.Path(__file__).parents[1] / "benchmarks")
    with mock.patch.dict(os.environ):
        yield importlib.import_module


def test_the_floor_counts_three_passes_of_multiplications_and_additions(load):
    dense, depthwise = Conv("a", 3, 4, 3, Style(), stride=2), DepthwiseConv("b", 4, 4, 5, Style())
    detector = types.SimpleNamespace(
        predict=lambda x: types.SimpleNamespace(logits=depthwise(dense(x)))
    )
    flops = load("limits").step_flops(
        types.SimpleNamespace(detector=detector), tf.ones([2, 8, 8, 3])
    )
    assert flops == 3 * 2 * (2 * 4 * 4) * (3 * 3 * 3 * 4 + 5 * 5 * 4)


def test_the_bare_pass_has_every_gradient_of_the_step(load, tmp_path):
    training = load("workloads").Training(testing.tiny_pipeline(tmp_path, "ssd"))
    gradients = load("limits").bare_pass(training, training.batches.next()[0].inputs)()
    assert [g.shape for g in gradients] == [v.shape for v in training.update.updated]


def test_a_step_is_written_as_stablehlo_with_what_checks_it(load, tmp_path):
    load("stablehlo_write").write(testing.tiny_pipeline(tmp_path, "ssd"), tmp_path / "step")
    assert (tmp_path / "step/step.mlirbc").read_bytes().startswith(b"ML\xefR")
    expected = np.load(tmp_path / "step/expected.npz")
    losses = dict(zip(expected["tags"], expected["figures"], strict=False))
    assert losses.pop("Loss/total_loss") == pytest.approx(sum(losses.values()))
    assert len(losses) >= 2 and min(losses.values()) > 0


def test_a_route_is_timed_against_a_block_that_does_not_take_it(load, monkeypatch):
    routes = load("cpu_routes")

    def op_types(function, x):
        graph = tf.function(function, autograph=False).get_concrete_function(x).graph
        return {operation.type for operation in graph.get_operations()}

    monkeypatch.setattr(routes, "traced", op_types)
    _, plain, route = next(routes.ROUTES["winograd"]())
    assert "Conv2D" in plain and "Conv2D" not in route


def test_accuracy_trains_each_run_once_and_plots_the_means_of_seeds(load, tmp_path, monkeypatch):
    accuracy, figures = load("accuracy"), iter([0.1, 0.3, 0.5])
    monkeypatch.setattr(
        accuracy, "command", lambda *_: {"DetectionBoxes_Precision/mAP": next(figures)}
    )
    for minutes, seed in (10.0, 1), (10.0, 2), (10.0, 1), (4.0, 1):
        accuracy.scores(tmp_path, "", pathlib.Path("fish"), minutes, seed, test=False)
    with mock.patch.object(accuracy.charts, "side_by_side") as draw:
        accuracy.plot(tmp_path, False, tmp_path / "plot.png")
    assert draw.call_args.args[0] == {"mAP on fish": {"default": [(4, 0.5), (10, 0.2)]}}
