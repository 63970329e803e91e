"""Training on after a run that was fitted to a time."""

import math

import pytest
from google.protobuf import text_format

from object_detection.builders import schedule_builder
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.run_state import Fit
from object_detection.engine.training import time_budget
from object_detection.protos.train_pb2 import TrainConfig


def optimizer(rate):
    return f"optimizer {{ momentum_optimizer {{ learning_rate {{ {rate} }} }} }}"


COSINE = optimizer(
    "cosine_decay_learning_rate"
    " { learning_rate_base: 1 warmup_learning_rate: 0 total_steps: 1000 warmup_steps: 200 }"
)


@pytest.fixture
def time_ends_at(monkeypatch):
    def arrange(step):
        monkeypatch.setattr(time_budget.TimeBudget, "steps_that_fit", lambda *_: step)

    return arrange


def test_a_raised_num_steps_goes_on_without_warm_up_and_decays_to_its_end(
    walk, time_ends_at, saved, tmp_path, caplog
):
    time_ends_at(10)
    walk(f"{COSINE} num_steps: 1000", minutes=1)
    walk(f"{COSINE} num_steps: 1000")
    assert "change train_config.num_steps to more than 10." in caplog.text
    before = saved(tmp_path / "run")["model/position"]

    assert walk(f"{COSINE} num_steps: 60").step == 60
    # The walker moves by the sum of the rates. The warm-up ended at step 2.
    rates = [(1 + math.cos(math.pi * (step - 2) / 58)) / 2 for step in range(10, 60)]
    assert saved(tmp_path / "run")["model/position"] - before == pytest.approx(sum(rates), 1e-5)
    assert "still rising" not in caplog.text


def test_more_minutes_do_not_warm_up_again(walk, time_ends_at, tmp_path, caplog):
    for minutes, steps in [(1, 10), (1, 10), (9, 100)]:
        time_ends_at(steps)
        assert walk(f"{COSINE} num_steps: 1000", minutes=minutes).step == steps
    assert "give --minutes another number" in caplog.text
    assert schedule_builder.warm_up_steps(RunFolder(tmp_path / "run").pipeline().train_config) == 2


def test_the_advice_for_a_plain_cosine_names_its_total_steps(walk, caplog):
    for _ in range(2):
        walk(COSINE)
    assert "more than 4, and the schedule's total_steps" in caplog.text


def manual(num_steps, *boundaries):
    stages = " ".join(f"schedule {{ step: {step} }}" for step in boundaries)
    rate = optimizer(f"manual_step_learning_rate {{ warmup: true {stages} }}")
    return text_format.Parse(f"num_steps: {num_steps} {rate}", TrainConfig())


def test_manual_steps_follow_a_raised_num_steps_unless_they_were_edited():
    fit, used = Fit(5, 1000, 100), manual(100, 10, 80)
    longer = time_budget.decide_fitting(manual(300, 100, 800), None, fit, used, 100)
    assert longer.at_start() == manual(300, 10, 240)
    again = time_budget.decide_fitting(
        manual(300, 100, 800), None, longer.fit, longer.at_start(), 200
    )
    assert again.at_start() == manual(300, 10, 240)
    assert time_budget.decide_fitting(
        manual(300, 5, 250), None, fit, used, 100
    ).at_start() == manual(300, 5, 250)


@pytest.mark.parametrize(
    ("steps", "evaluated", "is_short"), [(30, [30], True), (1010, [500, 1010], False)]
)
def test_a_short_time_goes_to_steps_and_its_length_is_said_once(
    walk, time_ends_at, tmp_path, caplog, steps, evaluated, is_short
):
    time_ends_at(steps)
    walk('num_steps: 1000 evaluation { times: 3 metric: "Loss/total_loss" }', minutes=1)
    assert [each.step for each in RunFolder(tmp_path / "run").state().evaluations] == evaluated
    assert caplog.text.count("The schedule is fitted") == 1
    assert ("too short to learn" in caplog.text) == is_short


def test_a_new_estimate_of_the_length_brings_no_evaluation_just_after_another(
    walk, monkeypatch, tmp_path
):
    def guess(_, step, *__):
        return 1500 if step <= 500 else 1600  # A third of that is rounded to 550.

    monkeypatch.setattr(time_budget.TimeBudget, "steps_that_fit", guess)
    walk('num_steps: 1000 evaluation { times: 3 metric: "Loss/total_loss" }', minutes=1)
    evaluations = RunFolder(tmp_path / "run").state().evaluations
    assert [each.step for each in evaluations] == [500, 1000, 1600]


def test_the_first_guesses_at_the_length_are_not_announced(walk, monkeypatch, caplog):
    def guess(_, step, *__):
        return 900 if step < 8 else 40

    monkeypatch.setattr(time_budget.TimeBudget, "steps_that_fit", guess)
    walk("num_steps: 1000", minutes=1)
    assert "about 40 steps" in caplog.text and "about 900" not in caplog.text


@pytest.mark.parametrize("first_guess", [200, 100])
def test_a_run_that_slows_down_says_once_that_it_is_too_short(
    walk, monkeypatch, caplog, first_guess
):
    def guess(_, step, *__):
        return first_guess if step <= 8 else 60

    monkeypatch.setattr(time_budget.TimeBudget, "steps_that_fit", guess)
    assert walk("num_steps: 1000", minutes=1).step == 60
    assert caplog.text.count("too short to learn") == 1
