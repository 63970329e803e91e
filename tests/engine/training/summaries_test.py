import ast
import io
import re
import sys

import numpy as np
import pytest
import tensorflow as tf

from object_detection.engine.training import progress, summaries

RISING = """optimizer { momentum_optimizer { learning_rate { manual_step_learning_rate {
  initial_learning_rate: 1 schedule { step: 200 learning_rate: 2 } } } } }"""


def test_a_thousand_steps_leave_scalars_a_few_pictures_and_the_usual_log(
    walk, events, tmp_path, caplog
):
    walk(f"{RISING} num_steps: 1000")
    logged, every_100 = events(tmp_path / "run/train"), list(range(100, 1001, 100))
    for tag in ("Loss/walk", "Loss/total_loss", "learning_rate", "steps_per_sec", "images_per_sec"):
        assert list(logged[tag]) == every_100
    assert logged["Loss/total_loss"][100] == -99
    assert logged["Average/total_loss"][100] == -np.mean(range(50, 100))
    assert list(logged["train_input_images"]) == [100, 200, 300]
    assert len(logged["train_input_images"][100]) == 3  # Width, height and the one picture.

    lines = "\n".join(caplog.messages)
    entries = re.findall(
        r"INFO:tensorflow:Step (\d+) per-step time \d+\.\d{3}s\n.*?({[^}]*})", lines
    )
    assert [int(step) for step, _ in entries] == every_100
    assert entries[1][1].count("\n") == 2
    expected = {"Loss/total_loss": -199, "Loss/walk": -199, "learning_rate": 2}
    assert ast.literal_eval(entries[1][1]) == expected


def test_pictures_are_small_and_can_be_turned_off(walk, events, tmp_path):
    pictures = summaries._viewable(tf.random.stateless_normal([3, 512, 1024, 4], [1, 2]))
    assert pictures.shape == (3, 160, 320, 3)
    assert (np.min(pictures), np.max(pictures)) == (0, 1)

    walk("evaluation {}", record_images=False)
    for folder in ("train", "eval"):
        values = events(tmp_path / "run" / folder)
        assert "Loss/total_loss" in values
        assert all(value[4].ndim == 0 for value in values.values())


def test_start_up_names_its_phases_and_step_1_is_logged(walk, caplog):
    walk()
    phases = ["Training in .* on CPU:0", "Building", "Checking", "Opening the input", "Tracing"]
    first = r"Step 1 of 4: loss -?0 \(walk -?0\); \d+\.\d s"
    last = r"Step 4 of 4: loss -1.5 .* images/s, \d+% waiting for input, 0:00:00 left"
    assert re.search(".*".join([*phases, first, last]), caplog.text, re.DOTALL)


def test_profile_writes_a_trace_for_tensorboard(walk, tmp_path):
    walk("num_steps: 10", profile=True)
    assert len(list((tmp_path / "run/train/plugins/profile").glob("*/*.xplane.pb"))) == 1


def test_a_terminal_gets_a_bar_with_averages_that_leave_out_the_first_steps_time(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REDRAWS", 0)
    meter = progress.Meter(batch_size=8)
    display = progress.Display(meter)
    with display.open():
        for step, (loss, seconds) in enumerate([(6, 30), (2, 1), (1, 3)], 1):
            meter.add(
                {"Loss/[box]_loss": loss, "Loss/total_loss": loss}, progress.Timing(seconds, 1)
            )
            display.show(step, 33)
    assert meter.input_wait_share == pytest.approx(0.5)
    for words in ("━", "loss 3 ([box] 3)", "4.0 images/s, 50% waiting for input, 0:01:00 left"):
        assert words in terminal.getvalue()
