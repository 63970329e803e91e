import pytest

from object_detection.config import catalogue, overrides, pipeline
from object_detection.config.checks import check_pipeline
from object_detection.core.findings import Findings

COSINE = "train_config.optimizer.momentum_optimizer.learning_rate.cosine_decay_learning_rate"
NMS = "model.ssd.post_processing.batch_non_max_suppression"
REGION_HEAD = "second_stage_box_predictor.mask_rcnn_box_predictor"
EXTRACTOR = "model.ssd.feature_extractor.type"


def checked(config, *assignments, **options):
    for assignment in assignments:
        overrides.set_field(config, assignment)
    return check_pipeline(config, **{"training": True, "evaluating": True, **options})


def test_a_rate_for_a_large_batch_warns_with_a_rate_for_this_one(ssd):
    assert checked(ssd, "train_config.batch_size=512", f"{COSINE}.learning_rate_base=0.8").ok
    assert not checked(ssd).warnings
    findings = checked(ssd, "train_config.batch_size=4")
    (warning,) = findings.warnings
    assert findings.ok
    assert all(part in warning for part in ("is 0.8", "`batch_size` 4", "Try 0.00625"))


def test_adam_is_judged_without_the_batch(ssd):
    adam = "train_config.optimizer.adam_optimizer={learning_rate{constant_learning_rate{%s}}}"
    assert not checked(ssd, adam % "learning_rate: 0.01", "train_config.batch_size=1").warnings
    assert "Try 0.001" in checked(ssd, adam % "learning_rate: 0.08").warnings[0]


def test_steps_beyond_the_schedule_warn(ssd):
    (warning,) = checked(ssd, "train_config.num_steps=40000").warnings
    assert all(part in warning for part in ("40000", "25000", "last 15000 steps learn nothing"))


def test_steps_inside_the_warm_up_warn(ssd):
    (warning,) = checked(ssd, train_steps=500).warnings
    assert all(part in warning for part in ("500", "1000", "still rising"))


def test_a_tf1_config_names_the_nearest_model(ssd):
    (error,) = checked(ssd, f"{EXTRACTOR}=ssd_inception_v2").errors
    assert "from TF1" in error.problem
    assert "`ssd_mobilenet_v2_keras`" in error.fix


def test_a_registered_extractor_is_accepted_even_under_a_tf1_name(ssd):
    assert checked(ssd, f"{EXTRACTOR}=ssd_inception_v2", extra_extractors=["ssd_inception_v2"]).ok


def test_fields_without_effect_are_named_once_and_plumbing_is_not(ssd):
    findings = checked(
        ssd,
        "train_config.max_number_of_boxes=100",
        "train_config.sync_replicas=true",
        "eval_config.num_examples=5",
        "model.ssd.feature_extractor.conv_hyperparams.batch_norm.train=true",
        "model.ssd.box_predictor.weight_shared_convolutional_box_predictor"
        ".conv_hyperparams.batch_norm.train=true",
        f"{EXTRACTOR}=ssd_mobilenet_v2_keras",
    )
    assert findings.ok
    assert findings.notes == [
        "These fields are set but have no effect: batch_norm.train, feature_extractor.fpn, "
        "train_config.max_number_of_boxes, eval_config.num_examples."
    ]


@pytest.mark.parametrize(
    ("model", "assignment", "name", "nearest"),
    [
        (
            "centernet_resnet50_v2",
            "model.center_net.deepmac_mask_estimation={}",
            "DeepMAC",
            "Mask R",
        ),
        ("centernet_resnet50_v2", "model.center_net.densepose_estimation_task={}", "Dense", "keyp"),
        (
            "centernet_resnet50_v2",
            "model.center_net.track_estimation_task={}",
            "tracking",
            "Center",
        ),
        ("faster_rcnn_resnet50_v1", "model.faster_rcnn.context_config={}", "Context R", "Faster"),
        (
            "faster_rcnn_resnet50_v1",
            "model.faster_rcnn.second_stage_box_predictor.rfcn_box_predictor={}",
            "R-FCN",
            "mask_rcnn_box_predictor",
        ),
        ("efficientdet_d0", "eval_config.metrics_set=lvis_mask_metrics", "LVIS", "coco_mask"),
        (
            "efficientdet_d0",
            "eval_config.metrics_set=coco_detection",
            "Unknown",
            "coco_detection_m",
        ),
        ("efficientdet_d0", "train_input_reader.input_type=TF_SEQUENCE_EXAMPLE", "video", "TF_EX"),
        ("efficientdet_d0", "model.experimental_model={}", "experimental", "ssd"),
        ("efficientdet_d0", f"{EXTRACTOR}=ssd_efficientnet_b1_bifpn", "Unknown", "efficientnet-b1"),
        ("efficientdet_d0", f"{EXTRACTOR}=resnet_v1_50_fpn", "for `center_net`", "ssd_mobilenet"),
    ],
)
def test_a_choice_that_is_not_built_names_the_nearest_one(model, assignment, name, nearest):
    (error,) = checked(catalogue.find(model).config(), assignment).errors
    assert name in error.problem
    assert nearest in error.fix


def test_an_unsupported_feature_that_is_switched_off_is_accepted(ssd):
    assert checked(ssd, "train_input_reader.load_dense_pose=false") == Findings()


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("model.ssd.num_classes=0", "model.ssd.num_classes: The value is 0"),
        ("train_config.batch_size=0", "train_config.batch_size: The value is 0"),
        ("train_config.optimizer={}", "No optimizer"),
        ("train_config.optimizer.momentum_optimizer={}", "No learning rate"),
        ("train_config.gradient_clipping_by_norm=nan", "Give it a number"),
        ("train_config.data_augmentation_options={}", "No preprocessing step is chosen"),
        ("model.ssd.image_resizer={}", "fixed_shape_resizer"),
        ("model.ssd.loss={ classification_loss {} }", "`localization_loss` is missing"),
        ("model.ssd.loss.hard_example_miner={}", "Focal loss"),
        ("model.ssd.feature_extractor.fpn.max_level=6", "levels 3 to 7, but `fpn` has 3 to 6"),
        (f"{NMS}.iou_threshold=60", "from 0 to 1"),
        (f"{NMS}.max_total_detections=10", "`max_detections_per_class` is 100"),
        (f"{COSINE}.learning_rate_base=0.001", "`warmup_learning_rate` is 0.0025"),
        (f"{COSINE}.total_steps=500", "below `warmup_steps`"),
        (
            "train_config.optimizer.momentum_optimizer.learning_rate.manual_step_learning_rate="
            "{ schedule { step: 9 } schedule { step: 5 } }",
            "rising order",
        ),
    ],
)
def test_a_value_that_cannot_work_stops(ssd, assignment, expected):
    (error,) = checked(ssd, assignment).errors
    assert expected in str(error)


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("first_stage_atrous_rate=0", "first_stage_atrous_rate: The value is 0"),
        ("maxpool_kernel_size=18", "is 18, above `initial_crop_size`, which is 17"),
        ("second_stage_box_predictor={ convolutional_box_predictor {} }", "cannot use conv"),
        (f"{REGION_HEAD}.box_code_size=5", "box_code_size: It is 5"),
        (f"{REGION_HEAD}.mask_width=0", "mask_width: It is 0"),
        (f"{REGION_HEAD}.predict_instance_masks=false", "predict_instance_masks: It is false"),
    ],
)
def test_a_second_stage_that_cannot_work_stops(assignment, expected):
    config = catalogue.find("mask_rcnn_inception_resnet_v2").config()
    (error,) = checked(config, f"model.faster_rcnn.{assignment}").errors
    assert expected in str(error)


def test_a_probability_out_of_range_warns(ssd):
    findings = checked(
        ssd, "train_config.data_augmentation_options[0].random_horizontal_flip.probability=50"
    )
    assert findings.ok
    assert "probability is 50" in findings.warnings[0]


def test_only_the_parts_in_use_are_checked():
    rcnn = catalogue.find("faster_rcnn_resnet50_v1").config()
    rcnn.eval_input_reader.add(load_track_id=True)
    faults = ("model.faster_rcnn.first_stage_max_proposals=50", "train_config.batch_size=0")
    assert len(checked(rcnn, *faults).errors) == 3
    assert len(checked(rcnn, evaluating=False).errors) == 2
    assert len(checked(rcnn, training=False).errors) == 1
    assert checked(rcnn, training=False, eval_index=0).ok


def test_a_config_without_a_model_stops():
    (error,) = checked(pipeline.parse("eval_config {}"), training=False).errors
    assert "names no model" in error.problem
