import types

import pytest

from object_detection.config import catalogue, overrides, pipeline
from object_detection.protos import image_resizer_pb2, input_reader_pb2, train_pb2
from object_detection.utils import config_util, tf_version

SSD, RCNN, POSE = "efficientdet_d0", "faster_rcnn_resnet50_v1", "centernet_resnet50_v2_kpts"
COSINE = "optimizer.momentum_optimizer.learning_rate.cosine_decay_learning_rate"


def configs_of(name):
    return config_util.create_configs_from_pipeline_proto(catalogue.find(name).config())


def merged(configs, params):
    config_util.merge_external_params_with_configs(configs, kwargs_dict=params)
    return config_util.create_pipeline_proto_from_configs(configs)


@pytest.mark.parametrize(
    "text",
    [catalogue.find(POSE).config_text(), "model { ssd {} } graph_rewriter {}"],
    ids=["whole", "partial"],
)
def test_load_save_and_reload(tmp_path, text):
    (tmp_path / "in.config").write_text(text)
    configs = config_util.get_configs_from_pipeline_file(tmp_path / "in.config")
    config_util.save_pipeline_config(merged(configs, {}), tmp_path / "new" / "folder")
    assert pipeline.load(tmp_path / "new/folder/pipeline.config") == pipeline.parse(text)


def test_the_parts_are_live_and_the_override_appends(tmp_path):
    (tmp_path / "a").write_text("train_config { batch_size: 1 } eval_input_reader { name: 'a' }")
    override = "train_config { batch_size: 2 } eval_input_reader { name: 'b' }"
    configs = config_util.get_configs_from_pipeline_file(tmp_path / "a", override)
    assert "graph_rewriter_config" not in configs
    configs["eval_input_config"].name = "c"
    configs["model"].ssd.num_classes = 3
    assert merged(configs, {}) == pipeline.parse(
        "model { ssd { num_classes: 3 } } train_config { batch_size: 2 }"
        "eval_input_reader { name: 'c' } eval_input_reader { name: 'b' }"
    )


def test_parts_from_separate_files(tmp_path):
    (tmp_path / "model").write_text("ssd { num_classes: 3 }")
    (tmp_path / "reader").write_text("name: 'val'")
    configs = config_util.get_configs_from_multiple_files(
        model_config_path=tmp_path / "model", eval_input_config_path=tmp_path / "reader"
    )
    assert config_util.get_number_of_classes(configs["model"]) == 3
    assert [reader.name for reader in configs["eval_input_configs"]] == ["val"]
    assert "train_config" not in configs


def test_clear_fine_tune_checkpoint(tmp_path):
    path = tmp_path / "a"
    path.write_text(
        "train_config { fine_tune_checkpoint: 'x' load_all_detection_checkpoint_vars: 1 }"
    )
    config_util.clear_fine_tune_checkpoint(path, path)
    train = pipeline.load(path).train_config
    assert (train.fine_tune_checkpoint, train.load_all_detection_checkpoint_vars) == ("", False)


def test_questions_about_a_config():
    configs = configs_of(POSE)
    resizer = config_util.get_image_resizer_config(configs["model"])
    assert config_util.get_spatial_image_size(resizer) == [512, 512]
    resizer.keep_aspect_ratio_resizer.pad_to_max_dimension = False
    assert config_util.get_spatial_image_size(resizer) == [-1, -1]
    fixed = image_resizer_pb2.ImageResizer(fixed_shape_resizer={"height": 1, "width": 2})
    assert config_util.get_spatial_image_size(fixed) == [1, 2]
    assert config_util.get_optimizer_type(configs["train_config"]) == "adam_optimizer"
    adam = configs["train_config"].optimizer.adam_optimizer
    assert config_util.get_learning_rate_type(adam) == "cosine_decay_learning_rate"
    assert (tf_version.is_tf1(), tf_version.is_tf2()) == (False, True)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "classification"),
        ({"from_detection_checkpoint": True}, "detection"),
        ({"fine_tune_checkpoint_type": "full"}, "full"),
    ],
)
def test_an_empty_checkpoint_type_is_filled_in(fields, expected):
    train = train_pb2.TrainConfig(**fields)
    config_util.update_fine_tune_checkpoint_type(train)
    assert train.fine_tune_checkpoint_type == expected


TRAIN_PATHS = "train_input_reader.tf_record_input_reader.input_path"
EVAL_PATHS = "eval_input_reader.tf_record_input_reader.input_path"
FOCAL = "model.ssd.loss.classification_loss.weighted_sigmoid_focal"
TASK = "model.center_net.keypoint_estimation_task"


@pytest.mark.parametrize(
    ("model", "key", "value", "changes"),
    [
        (SSD, "train_input_path", ["a", "b"], [f"{TRAIN_PATHS}=[a,b]"]),
        (SSD, "append_train_input_path", "a", [f"{TRAIN_PATHS}=a"]),
        (SSD, "eval_input_path", "a", [f"{EVAL_PATHS}=a"]),
        (SSD, "append_eval_input_path", "a", [f"{EVAL_PATHS}=a"]),
        (SSD, "train_shuffle", False, ["train_input_reader.shuffle=false"]),
        (SSD, "eval_shuffle", True, ["eval_input_reader.shuffle=true"]),
        (
            SSD,
            "label_map_path",
            "m",
            ["train_input_reader.label_map_path=m", "eval_input_reader.label_map_path=m"],
        ),
        (
            SSD,
            "mask_type",
            input_reader_pb2.PNG_MASKS,
            ["train_input_reader.mask_type=2", "eval_input_reader.mask_type=2"],
        ),
        (SSD, "sample_1_of_n_eval_examples", 5, ["eval_input_reader.sample_1_of_n_examples=5"]),
        (SSD, "eval_num_epochs", 0, ["eval_input_reader.num_epochs=0"]),
        (SSD, "train_steps", 7.9, ["train_config.num_steps=7"]),
        (SSD, "batch_size", 3.7, ["train_config.batch_size=4"]),
        (SSD, "batch_size", 0.2, ["train_config.batch_size=1"]),
        (SSD, "use_bfloat16", True, ["train_config.use_bfloat16=true"]),
        (
            SSD,
            "learning_rate",
            0.01,
            [
                f"train_config.{COSINE}.learning_rate_base=0.01",
                f"train_config.{COSINE}.warmup_learning_rate=0.0025",
            ],
        ),
        (
            SSD,
            "momentum_optimizer_value",
            1.5,
            ["train_config.optimizer.momentum_optimizer.momentum_optimizer_value=1"],
        ),
        (
            SSD,
            "classification_localization_weight_ratio",
            3,
            ["model.ssd.loss.localization_weight=1", "model.ssd.loss.classification_weight=3"],
        ),
        (
            RCNN,
            "classification_localization_weight_ratio",
            3,
            [
                "model.faster_rcnn.first_stage_localization_loss_weight=1",
                "model.faster_rcnn.second_stage_localization_loss_weight=1",
                "model.faster_rcnn.first_stage_objectness_loss_weight=3",
                "model.faster_rcnn.second_stage_classification_loss_weight=3",
            ],
        ),
        (SSD, "focal_loss_gamma", 3, [f"{FOCAL}.gamma=3"]),
        (SSD, "focal_loss_alpha", 0.5, [f"{FOCAL}.alpha=0.5"]),
        (POSE, "num_classes", 2, ["model.center_net.num_classes=2"]),
        (SSD, "eval_with_moving_averages", True, ["eval_config.use_moving_averages=true"]),
        (
            SSD,
            "retain_original_images_in_eval",
            False,
            ["eval_config.retain_original_images=false"],
        ),
        (
            SSD,
            "retain_original_image_additional_channels_in_eval",
            True,
            ["eval_config.retain_original_image_additional_channels=true"],
        ),
        (POSE, "box_scale", 2, [f"{TASK}.box_scale=2"]),
        (POSE, "candidate_ranking_mode", "x", [f"{TASK}.candidate_ranking_mode=x"]),
        (SSD, "box_scale", 2, []),
        (SSD, "model.ssd.num_classes", 5, ["model.ssd.num_classes=5"]),
        (SSD, "train_input_config.tf_record_input_reader.input_path", "a", [f"{TRAIN_PATHS}=a"]),
        (SSD, "batch_size", None, []),
        (SSD, "label_map_path", "", []),
    ],
)
def test_an_override_changes_these_fields_and_no_others(model, key, value, changes):
    expected = catalogue.find(model).config()
    for change in changes:
        overrides.set_field(expected, change)
    assert merged(configs_of(model), {key: value}) == expected


def test_manual_steps_scale_with_the_learning_rate():
    text = """train_config { optimizer { adam_optimizer { learning_rate {
        manual_step_learning_rate {
        initial_learning_rate: %s schedule { step: 5 learning_rate: %s } } } } } }"""
    configs = config_util.create_configs_from_pipeline_proto(pipeline.parse(text % (1, 0.25)))
    assert merged(configs, {"learning_rate": 2}) == pipeline.parse(text % (2, 0.5))


def test_hparams_and_dataset_weights():
    configs = configs_of(SSD)
    configs["train_input_config"].sample_from_datasets_weights[:] = [1, 1]
    hparams = types.SimpleNamespace(values=lambda: {"sample_from_datasets_weights": [1, 3]})
    assert config_util.merge_external_params_with_configs(configs, hparams) is configs
    assert configs["train_input_config"].sample_from_datasets_weights == [1, 3]


def test_a_named_reader_is_changed_and_the_other_is_not():
    text = """eval_input_reader { name: 'a' tf_record_input_reader { input_path: 'one' } }
        eval_input_reader { name: 'b' tf_record_input_reader { input_path: '%s' } }"""
    configs = config_util.create_configs_from_pipeline_proto(pipeline.parse(text % "two"))
    assert merged(configs, {"eval_input_configs:b:input_path": "new"}) == pipeline.parse(
        text % "new"
    )
    with pytest.raises(ValueError, match="exactly one"):
        merged(configs, {"eval_input_path": "new"})


def test_an_unknown_key_gets_a_warning(caplog):
    assert merged(configs_of(SSD), {"bach_size": 1}) == catalogue.find(SSD).config()
    assert "`bach_size` is unknown" in caplog.text
    assert "`batch_size`?" in caplog.text


@pytest.mark.parametrize(
    ("model", "key", "value", "error"),
    [
        (POSE, "momentum_optimizer_value", 0.5, TypeError),
        (RCNN, "focal_loss_gamma", 1, TypeError),
        (SSD, "sample_from_datasets_weights", [1], ValueError),
        (SSD, "eval_input_configs:nobody:shuffle", True, ValueError),
        (SSD, "eval_input_configs::num_epochs", 1, ValueError),
        (SSD, "a:b", 1, ValueError),
        (SSD, "model.faster_rcnn.num_classes", 1, ValueError),
        (SSD, "train_config.use_bfloat16", True, ValueError),
        (SSD, "train_config.optimizer", 1, ValueError),
        (SSD, "num_classes", "three", ValueError),
    ],
)
def test_an_override_that_does_not_fit_names_its_key(model, key, value, error):
    with pytest.raises(error, match=f"override `{key}`"):
        merged(configs_of(model), {key: value})
