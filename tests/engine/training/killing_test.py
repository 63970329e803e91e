"""Real processes, ended by signals."""

import random
import signal
import socket

import numpy as np
import pytest

RANDOM_AND_STATEFUL = """
  data_augmentation_options { random_horizontal_flip {} }
  data_augmentation_options { random_crop_image { min_area: 0.8 } }
  optimizer {
    use_moving_average: true
    adam_optimizer { learning_rate { cosine_decay_learning_rate {
      learning_rate_base: 0.01 total_steps: 60 warmup_steps: 5
    } } }
  }
"""


def assert_same(first, second):
    assert first.keys() == second.keys()
    for key in first:
        np.testing.assert_array_equal(first[key], second[key], err_msg=key)


def test_a_run_killed_five_times_ends_bit_for_bit_like_an_unbroken_one(
    launch, configured, saved, tmp_path
):
    pipeline = configured(f"{RANDOM_AND_STATEFUL} num_steps: 60")
    options = {"checkpoint_every_n": 4}
    status, log = launch(pipeline, "unbroken", options=options).wait()
    assert status == 0, log

    draw = random.Random(5)
    moments = [
        {"die_at_step": first + draw.randrange(4), "delay": draw.uniform(0, 0.04)}
        for first in (2, 13, 24, 35)
    ]
    for moment in [*moments, {"die_while_saving": "ckpt-14"}]:
        status, log = launch(pipeline, options=options, **moment).wait()
        assert status == -signal.SIGKILL, log
    status, log = launch(pipeline, options=options).wait()

    assert status == 0, log
    assert "ckpt-13, at step 48" in log
    assert_same(saved(tmp_path / "run"), saved(tmp_path / "unbroken"))
    assert not list((tmp_path / "run").glob(".*"))


def test_sigterm_saves_first_and_then_ends_the_process(launch, configured, saved, tmp_path):
    job = {"toy": "Regressor", "die_at_step": 3, "signal": signal.SIGTERM}
    status, log = launch(configured("num_steps: 100"), **job).wait()
    assert status == -signal.SIGTERM, log
    assert "Stopping on SIGTERM. Step 3 is saved" in log
    assert saved(tmp_path / "run")["step"] == 3


@pytest.fixture
def start_workers(launch):
    def start(pipeline, folders=("run", "run"), second=None, **job):
        with socket.socket() as one, socket.socket() as other:
            for listener in one, other:
                listener.bind(("127.0.0.1", 0))
            workers = [f"127.0.0.1:{listener.getsockname()[1]}" for listener in (one, other)]
        return [
            launch(
                pipeline,
                folders[index],
                cluster={
                    "cluster": {"worker": workers},
                    "task": {"type": "worker", "index": index},
                },
                **job | (extra or {}),
            )
            for index, extra in enumerate((None, second))
        ]

    return start


def test_two_workers_finish_after_one_is_killed_and_the_job_is_restarted(
    start_workers, configured, saved, tmp_path
):
    pipeline = configured("num_steps: 12 evaluation { every_n_steps: 12 }")
    job = {"toy": "Regressor", "options": {"checkpoint_every_n": 4}}
    chief, other = start_workers(pipeline, second={"die_at_step": 6}, **job)
    assert other.wait()[0] == -signal.SIGKILL
    status, log = chief.wait()
    assert status == 1 and "Start all workers again" in log, log

    # SIGTERM, unlike SIGKILL, lets the workers save together.
    preempted = {"die_at_step": 7, "signal": signal.SIGTERM}
    chief, other = start_workers(pipeline, second=preempted, **job)
    assert other.wait()[0] == -signal.SIGTERM
    status, log = chief.wait()
    assert status == 1 and "at step 4." in log and "Step 7 is saved" in log, log

    for worker in start_workers(pipeline, **job):
        status, log = worker.wait()
        assert status == 0 and "at step 7." in log, log
    assert saved(tmp_path / "run")["optimizer/iter"] == saved(tmp_path / "run/best")["step"] == 12
    assert len(list((tmp_path / "run/eval").iterdir())) == 1


def test_two_workers_read_different_examples_and_only_the_chief_writes(
    start_workers, train, configured, toys, saved, tmp_path
):
    pipeline = configured("num_steps: 1 optimizer { momentum_optimizer { learning_rate {"
                          " constant_learning_rate { learning_rate: 0.1 } } } }")  # fmt: skip
    pipeline.train_input_reader.shuffle = False
    for worker in start_workers(pipeline, folders=("chief", "other"), toy="FrozenRegressor"):
        status, log = worker.wait()
        assert status == 0, log
    train(pipeline, toys.FrozenRegressor, "alone")

    assert not (tmp_path / "other").exists()
    # The updates agree only if the workers' halves make up the single device's batch.
    together, alone = saved(tmp_path / "chief"), saved(tmp_path / "alone")
    assert np.abs(alone["model/head/bias"]).min() > 0.001
    for key in alone:
        np.testing.assert_allclose(together[key], alone[key], atol=1e-6, err_msg=key)
