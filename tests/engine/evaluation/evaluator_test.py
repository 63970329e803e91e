import dataclasses
import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.builders import model_builder
from object_detection.compat import adapters
from object_detection.core.errors import InputError
from object_detection.drawing.colors import class_color
from object_detection.engine.evaluation.evaluator import Evaluator
from object_detection.testing import configs

MAP = "DetectionBoxes_Precision/mAP"
EVERY_SHAPE = """
    eval_config {
      metrics_set: ["coco_detection_metrics", "coco_mask_metrics"]
      metrics_set: "pascal_voc_instance_segmentation_metrics"
      parameterized_metric { coco_keypoint_metrics { class_label: "red" } }
      include_metrics_per_category: true
      batch_size: 2
    }
    eval_input_reader { load_instance_masks: true mask_type: PNG_MASKS num_keypoints: 2 }
"""


def evaluator_of(model, pipeline):
    return Evaluator(adapters.detector_of(model), pipeline)


def test_boxes_masks_and_keypoints_are_scored_in_the_original_frame(make_model, make_pipeline):
    model = make_model()
    evaluator = evaluator_of(model, make_pipeline(EVERY_SHAPE))
    headlines = [
        MAP,
        "DetectionMasks_Precision/mAP",
        "Keypoints_Precision/mAP ByCategory/red",
        "PascalMasks_Precision/mAP@0.5IOU",
    ]
    tags = evaluator.run(0)
    assert [tags[tag] for tag in headlines] == [1, 1, 1, 1]
    # Sizes are those of the record: red is 100x100 and green 100x60, which the model sees halved.
    assert [tags[f"{MAP} ({size})"] for size in ("small", "medium", "large")] == [-1, 1, 1]
    assert [*evaluator.tags(), "Loss/objects", "Loss/regularization_loss", "Loss/total_loss"] == [
        *tags
    ]

    # 10 pixels: the IoU is 9/11 for red and 5/7 for green, and the OKS is exp(-1/2).
    model.shift.assign(0.05)
    tags = evaluator.run(1)
    assert [tags[tag] for tag in headlines] == pytest.approx([0.6, 0.6, 0.3, 1])


def test_losses_are_means_over_batches_and_the_model_is_traced_once(make_model, make_pipeline):
    model = make_model()
    evaluator = evaluator_of(model, make_pipeline())
    first, second = evaluator.run(0), evaluator.run(1)
    assert first == second
    assert (first["Loss/objects"], first["Loss/total_loss"]) == pytest.approx((6 / 5, 6 / 5 + 0.25))
    assert model.traces == 1


@pytest.mark.parametrize(
    "make_strategy",
    [
        lambda: tf.distribute.OneDeviceStrategy("/cpu:1"),
        lambda: tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"]),
    ],
    ids=["one device", "mirrored"],
)
def test_a_strategy_changes_no_figure(make_strategy, make_model, make_pipeline):
    def evaluator():
        model = make_model()
        model.shift.assign(0.05)
        return evaluator_of(model, make_pipeline(EVERY_SHAPE))  # Batches of 2, 2 and 1.

    with make_strategy().scope():
        distributed = evaluator()
    assert distributed.run(0) == pytest.approx(evaluator().run(0), nan_ok=True)


def test_a_built_in_model_takes_a_short_last_batch_in_the_same_trace(tmp_path, monkeypatch):
    pipeline = configs.tiny_pipeline(tmp_path)
    pipeline.eval_config.batch_size = 3
    detector = adapters.detector_of(model_builder.build(pipeline.model, is_training=False))
    traces, detect, batch_sizes = [], detector.detect, {}
    monkeypatch.setattr(detector, "detect", lambda *args: traces.append(1) or detect(*args))

    evaluation = Evaluator(detector, pipeline).evaluate(
        lambda image, batch, index: batch_sizes.update({batch: index + 1})
    )

    assert len(set(batch_sizes.values())) == 2
    assert len(traces) == 1
    assert evaluation.counts.images == sum(batch_sizes.values())
    assert np.isfinite(evaluation.losses["Loss/total_loss"])


def test_log_lines_table_and_tensorboard(
    make_model, make_pipeline, read_events, tmp_path, caplog, capsys
):
    text = "eval_config { include_metrics_per_category: true num_visualizations: 2 batch_size: 2 }"
    evaluator = evaluator_of(make_model(), make_pipeline(text))
    tags = evaluator.run(7, tf.summary.create_file_writer(str(tmp_path / "events")))

    assert caplog.messages[:3] == [
        "Finished eval step 0",
        "Eval metrics at step 7",
        f"\t+ {MAP}: 1.000000",
    ]
    assert "\t+ DetectionBoxes_PerformanceByCategory/mAP/green: 1.000000" in caplog.messages
    assert "left out of the mean: <b>blue</b> & co." in caplog.text
    assert len(capsys.readouterr().out.splitlines()) == 12
    events = read_events(tmp_path / "events")
    assert {tag: events.pop(tag)[7] for tag in tags} == pytest.approx(tags)
    assert sorted(events) == [f"eval_side_by_side_{b}_{i}" for b in (0, 1) for i in (0, 1)]

    caplog.clear()
    evaluator.run(8)
    assert "left out of the mean" not in caplog.text


@pytest.mark.parametrize(("threshold", "is_drawn"), [(0.5, True), (0.95, False)])
def test_pictures_have_detections_left_and_ground_truth_right(
    make_model, make_pipeline, read_events, tmp_path, threshold, is_drawn
):
    model = make_model()
    model.shift.assign(0.25)
    pipeline = make_pipeline(f"eval_config {{ min_score_threshold: {threshold} }}")
    evaluator_of(model, pipeline).run(0, tf.summary.create_file_writer(str(tmp_path)))
    picture = np.asarray(
        Image.open(io.BytesIO(read_events(tmp_path)["eval_side_by_side_2_0"][0][2]))
    )

    def has_frame(x):
        return picture[100, x - 2 : x + 3, 1].max() > class_color(1)[1] / 2

    # The image grows 1.6 times. The red object's right edge is at x = 104, the detection's at 154.
    assert picture.shape == (192, 640, 3)
    assert [has_frame(x) for x in (166, 246, 320 + 166, 320 + 246)] == [
        False,
        is_drawn,
        True,
        False,
    ]


def test_a_long_run_draws_ever_fewer_evaluations(
    make_model, make_pipeline, scenes, read_events, tmp_path
):
    pipeline = make_pipeline("train_config { num_steps: 18 }", scenes[1:2])
    evaluator = evaluator_of(make_model(), pipeline)
    writer = tf.summary.create_file_writer(str(tmp_path))
    for step in range(1, 19):
        evaluator.run(step, writer, pictures=step != 3, quiet=True)
    assert list(read_events(tmp_path)["eval_side_by_side_0_0"]) == [1, 2, 4, 5, 6, 7, 8, 16, 18]


@pytest.mark.parametrize("source_id", [b"same", b""])
def test_images_are_not_told_apart_by_id(make_model, make_pipeline, scenes, source_id):
    unlabelled = [dataclasses.replace(scene, objects=()) for scene in scenes[:3]]

    def evaluate(**options):
        pipeline = make_pipeline(images=unlabelled + scenes[3:], **options)
        return evaluator_of(make_model(), pipeline).evaluate()

    shared = evaluate(source_id=source_id)
    assert shared.counts.images == 10
    assert shared.tags == evaluate().tags
    # The unlabelled images come first, with two false red detections and one green.
    assert shared.tags[MAP] == pytest.approx((7 / 9 + 4 / 5) / 2)


def test_objects_past_the_readers_limit_are_scored(make_model, make_pipeline, scenes):
    crowded = dataclasses.replace(scenes[2], objects=scenes[2].objects * 125)
    tags = evaluator_of(make_model(), make_pipeline(images=[crowded])).run(0)
    assert tags["DetectionBoxes_Recall/AR@100"] == pytest.approx(1 / 125)


def test_an_map_of_zero_comes_with_counts(make_model, make_pipeline, caplog):
    model = make_model()
    model.shift.assign(0.4)
    assert evaluator_of(model, make_pipeline()).run(0)[MAP] == 0
    assert "5 images with 6 objects, and 6 detections" in caplog.text


@pytest.mark.parametrize(("empty_means_all", "expected"), [("true", 0.5), ("false", 1)])
def test_unlabeled_classes_can_be_skipped(
    make_model, make_pipeline, scenes, empty_means_all, expected
):
    text = f"""eval_config {{ skip_predictions_for_unlabeled_class: true
                              image_classes_field_map_empty_to_ones: {empty_means_all} }}"""
    pipeline = make_pipeline(text, [dataclasses.replace(scenes[2], objects=()), scenes[4]])
    assert evaluator_of(make_model(), pipeline).run(0)[MAP] == expected


def test_a_proposal_network_is_scored_without_classes(make_model, make_pipeline, scenes):
    misnamed = dataclasses.replace(scenes[2].objects[0], name="green")
    pipeline = make_pipeline(images=[dataclasses.replace(scenes[2], objects=(misnamed,))])
    assert evaluator_of(make_model(), pipeline).run(0)[MAP] == 0
    pipeline.model.faster_rcnn.num_classes, pipeline.model.faster_rcnn.number_of_stages = 3, 1
    assert evaluator_of(make_model(), pipeline).run(0)[MAP] == 1


def test_an_error_in_the_model_is_not_swallowed(make_model, make_pipeline):
    class Fragile(make_model):
        def loss(self, predictions, shapes):
            return {"loss": tf.debugging.check_numerics(1 / predictions["lit"][0, 1], "no green")}

    with pytest.raises(tf.errors.InvalidArgumentError, match="no green"):
        evaluator_of(Fragile(), make_pipeline()).run(0)


def test_damage_does_not_pass_for_the_end_of_the_data(make_model, make_pipeline, tmp_path):
    pipeline, records = make_pipeline(), tmp_path / "val.record"
    records.write_bytes(records.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"val\.record"):
        evaluator_of(make_model(), pipeline).run(0)


def test_a_mask_metric_needs_masks(make_model, make_pipeline):
    pipeline = make_pipeline('eval_config { metrics_set: "coco_mask_metrics" }')
    with pytest.raises(InputError, match="load_instance_masks"):
        evaluator_of(make_model(), pipeline).run(0)
