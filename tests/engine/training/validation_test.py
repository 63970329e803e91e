import math
import shutil

import pytest

from object_detection.core.errors import InputError
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.training import validation

MAP = "DetectionBoxes_Precision/mAP"
BY_LOSS = 'evaluation { metric: "Loss/total_loss" }'


def test_the_best_checkpoint_survives_pruning_resuming_and_a_move(walk, saved, tmp_path):
    options = {"checkpoint_every_n": 1, "checkpoint_max_to_keep": 2}
    walk(f"{BY_LOSS} num_steps: 5", **options)
    outcome = walk(f"{BY_LOSS} num_steps: 8", **options)
    assert outcome.best == (3, 0) and outcome.metrics["Loss/total_loss"] == 25

    folder = RunFolder(shutil.move(tmp_path / "run", tmp_path / "moved"))
    positions = [
        saved(folder.checkpoint(name))["model/position"] for name in (None, "best", "last")
    ]
    assert positions == [3, 3, 8]
    assert len(list((tmp_path / "moved").glob("*.index"))) == 2
    assert len(list((tmp_path / "moved/best").glob("*.index"))) == 1


def test_early_stopping_gives_the_best_step_and_stays_stopped(walk, saved, tmp_path, caplog):
    settings = (
        f"{BY_LOSS} num_steps: 99 evaluation {{ every_n_steps: 2 early_stopping_patience: 2 }}"
    )
    for _ in range(2):
        outcome = walk(settings)
        assert (outcome.step, outcome.best) == (6, (2, 1))
    assert "step 2, with Loss/total_loss 1.0000" in caplog.text
    assert saved(tmp_path / "run")["step"] == RunFolder(tmp_path / "run").state().finished_step == 6


def test_a_number_of_evaluations_is_spread_over_the_run(walk, tmp_path):
    walk(f"{BY_LOSS} num_steps: 58 evaluation {{ times: 3 }}")
    assert [past.step for past in RunFolder(tmp_path / "run").state().evaluations] == [20, 40, 58]


def test_a_checkpoint_whose_evaluation_was_cut_off_is_evaluated_on_resuming(walk):
    walk("num_steps: 3", checkpoint_every_n=3)
    assert walk(f"{BY_LOSS} num_steps: 6", checkpoint_every_n=3).best == (3, 0)


def test_evaluation_scores_the_moving_averages_if_asked(train, configured, toys, saved, tmp_path):
    pipeline = configured("evaluation {} optimizer { use_moving_average: true }")
    pipeline.eval_config.use_moving_averages = True
    outcome = train(pipeline, toys.Walker)
    last = saved(tmp_path / "run")
    average = last["model/position/.OPTIMIZER_SLOT/optimizer/average"]
    assert 0 < average < 0.95 * last["model/position"]
    assert outcome.metrics["Loss/walk"] == pytest.approx((average - 3) ** 2)


def test_a_run_is_evaluated_only_if_the_config_or_the_caller_asks(walk, tmp_path, caplog):
    assert MAP not in walk(folder="bare").metrics
    assert caplog.text.count("Add `evaluation {}`") == 1
    with pytest.raises(InputError, match="no best checkpoint"):
        RunFolder(tmp_path / "bare").checkpoint("best")
    refused = walk("evaluation { enabled: false }", folder="bare", evaluate_by_default=True)
    assert MAP not in refused.metrics
    assert MAP in walk(folder="bare", evaluate_by_default=True).metrics


def test_missing_eval_records_stop_only_a_config_that_asks_for_evaluation(
    train, configured, toys, caplog
):
    pipeline = configured()
    pipeline.eval_input_reader[0].tf_record_input_reader.input_path[0] = "nowhere.record"
    assert train(pipeline, toys.Walker, evaluate_by_default=True).step == 4
    assert "nowhere.record" in caplog.text
    pipeline.train_config.evaluation.SetInParent()
    with pytest.raises(InputError, match="asks for evaluation"):
        train(pipeline, toys.Walker)


@pytest.mark.parametrize(("typed", "meant"), [("mAP", MAP), ("Loss/wakl", "Loss/walk")])
def test_an_unknown_metric_stops_before_the_first_step(walk, caplog, typed, meant):
    with pytest.raises(InputError, match=f'Did you mean "{meant}"'):
        walk(f'evaluation {{ metric: "{typed}" }}')
    assert "Step 1" not in caplog.text


@pytest.mark.parametrize(
    ("metric", "values", "min_delta", "idle"),
    [
        (MAP, [0.1, 0.3, 0.2, 0.3], 0, 2),
        (MAP, [0.3, 0.31, 0.32], 0.05, 2),
        (MAP, [0.3, 0.33, 0.36], 0.05, 0),
        (MAP, [math.nan, 0.0, math.nan], 0, 1),
        ("Loss/total_loss", [3, 2, 2.5], 0, 1),
        ("PascalBoxes_PerformanceByCategory/AP@0.5IOU/floss", [0.1, 0.2], 0, 0),
    ],
)
def test_evaluations_without_progress(metric, values, min_delta, idle):
    assert validation.evaluations_without_progress(metric, values, min_delta) == idle
