"""A loop written by hand, from the established names alone, against the library's own loops."""

import pathlib

import pytest
import tensorflow as tf

from object_detection import eval_util, inputs, model_lib, model_lib_v2, testing
from object_detection.builders import optimizer_builder
from object_detection.utils import config_util, label_map_util, ops, variables_helper

STEPS, COMPARED_STEPS = 100, 10
UTILS = model_lib.MODEL_BUILD_UTIL_MAP


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder in which `train_loop` and `eval_continuously` have run, on padded images."""
    folder = tmp_path_factory.mktemp("own_loop")
    pipeline = testing.tiny_pipeline(folder, size=(96, 128), train_images=16, val_images=8)
    resizer = pipeline.model.ssd.image_resizer.keep_aspect_ratio_resizer
    resizer.min_dimension, resizer.max_dimension, resizer.pad_to_max_dimension = 64, 64, True
    pipeline.train_config.seed, pipeline.train_config.num_steps = 3, STEPS
    pipeline.train_config.data_augmentation_options.add().random_horizontal_flip.SetInParent()
    rate = pipeline.train_config.optimizer.momentum_optimizer.learning_rate
    # At the full rate, this small model multiplies differences of rounding tenfold a step.
    rate.manual_step_learning_rate.initial_learning_rate = 0.0002
    for step, value in ((COMPARED_STEPS, 0.03), (80, 0.005)):
        rate.manual_step_learning_rate.schedule.add(step=step, learning_rate=value)
    pipeline.eval_config.batch_size = 2
    pipeline.eval_config.include_metrics_per_category = True
    pipeline.eval_config.metrics_set.append("pascal_voc_detection_metrics")
    return trained_and_evaluated(pipeline, folder)


def trained_and_evaluated(pipeline, folder):
    config_util.save_pipeline_config(pipeline, str(folder))
    config, model_dir = str(folder / "pipeline.config"), str(folder / "run")
    model_lib_v2.train_loop(config, model_dir, num_steps_per_iteration=1, record_summaries=False)
    model_lib_v2.eval_continuously(config, model_dir=model_dir, checkpoint_dir=model_dir, timeout=0)
    return folder


def logged(folder):
    """The scalars of an event folder, by step and tag."""
    steps = {}
    for path in pathlib.Path(folder).glob("events*"):
        for event in tf.compat.v1.train.summary_iterator(str(path)):
            for value in event.summary.value:
                if value.metadata.plugin_data.plugin_name == "scalars":
                    steps.setdefault(event.step, {})[value.tag] = tf.make_ndarray(value.tensor)[()]
    return steps


def restored(run, number, is_training):
    configs = UTILS["get_configs_from_pipeline_file"](str(run / "pipeline.config"))
    model = UTILS["detection_model_fn_base"](model_config=configs["model"], is_training=is_training)
    prefix = str(run / "run" / f"ckpt-{number}")
    variables_helper.ensure_checkpoint_supported(prefix, "full", str(run / "by_hand"))
    tf.train.Checkpoint(model=model).restore(prefix).expect_partial()
    return configs, model


def test_a_training_loop_by_hand_gets_the_losses_of_train_loop(run):
    configs, model = restored(run, 1, is_training=True)  # As it was before the first step.
    config, step = configs["train_config"], tf.Variable(0, dtype=tf.int64)
    optimizer, _ = optimizer_builder.build(config.optimizer, global_step=step)

    @tf.function
    def train_step(features, labels):
        labels = model_lib.unstack_batch(labels, config.unpad_groundtruth_tensors)
        with tf.GradientTape() as tape:
            losses, _ = model_lib_v2._compute_losses_and_predictions_dicts(
                model, features, labels, training_step=step
            )
        gradients = tape.gradient(losses["Loss/total_loss"], model.trainable_variables)
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
        step.assign_add(1)
        return losses

    expected = logged(run / "run" / "train")
    batches = inputs.train_input(config, configs["train_input_config"], configs["model"], model)
    for number, batch in enumerate(batches.take(COMPARED_STEPS), 1):
        losses = {tag: float(loss) for tag, loss in train_step(*batch).items()}
        assert len(losses) == 4
        assert losses == pytest.approx({tag: expected[number][tag] for tag in losses}, rel=1e-4)


def evaluated_by_hand(run):
    configs, model = restored(run, 2, is_training=False)
    config, reader = configs["eval_config"], configs["eval_input_config"]
    categories = label_map_util.create_categories_from_labelmap(reader.label_map_path)
    options = eval_util.evaluator_options_from_eval_config(config)
    evaluators = eval_util.get_evaluators(config, categories, options)

    @tf.function
    def eval_step(features, labels):
        losses, predictions = model_lib_v2._compute_losses_and_predictions_dicts(
            model, features, model_lib.unstack_batch(labels)
        )
        predictions = ops.bfloat16_to_float32_nested(predictions)
        detections = model.postprocess(predictions, features["true_image_shape"])
        return losses, model_lib_v2.prepare_eval_dict(detections, labels, features)[0]

    each = []
    for batch in inputs.eval_input(config, reader, configs["model"], model):
        losses, eval_dict = eval_step(*batch)
        each.append(losses)
        for evaluator in evaluators:
            evaluator.add_eval_dict(eval_dict)
    found = {tag: float(tf.reduce_mean([losses[tag] for losses in each])) for tag in each[0]}
    for evaluator in evaluators:
        found |= evaluator.evaluate()
    return found


def test_an_evaluation_loop_by_hand_gets_the_metrics_of_eval_continuously(run):
    expected = logged(run / "run" / "eval")[STEPS]
    assert expected["DetectionBoxes_Precision/mAP@.50IOU"] > 0.05
    assert evaluated_by_hand(run) == pytest.approx(expected, rel=1e-4, nan_ok=True)


def test_it_also_gets_the_mask_metrics_of_images_that_are_padded_but_not_resized(tmp_path):
    """A batch has its masks at the input's size, and `eval_continuously` reads the record's."""
    pipeline = testing.tiny_pipeline(tmp_path, "mask_rcnn", size=(48, 64), train_images=4)
    resizer = pipeline.model.faster_rcnn.image_resizer.keep_aspect_ratio_resizer
    resizer.min_dimension, resizer.max_dimension, resizer.pad_to_max_dimension = 64, 64, True
    pipeline.train_config.seed, pipeline.train_config.num_steps = 3, STEPS
    records = pipeline.train_input_reader.tf_record_input_reader
    pipeline.eval_input_reader[0].tf_record_input_reader.CopyFrom(records)
    pipeline.eval_config.batch_size = 2
    pipeline.eval_config.metrics_set.append("coco_mask_metrics")
    run = trained_and_evaluated(pipeline, tmp_path)

    expected = logged(run / "run" / "eval")[STEPS]
    assert 0.05 < expected["DetectionMasks_Precision/mAP"] < 1
    assert evaluated_by_hand(run) == pytest.approx(expected, rel=1e-4, nan_ok=True)
