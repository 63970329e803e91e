import dataclasses

import pytest

from object_detection.config import catalogue, families, overrides
from object_detection.config.checks import check_pipeline, require_buildable
from object_detection.core.errors import InputError
from object_detection.protos.model_pb2 import DetectionModel


def config_of(name, *assignments):
    config = catalogue.find(name).config()
    for assignment in assignments:
        overrides.set_field(config, assignment)
    return config


def test_each_block_of_the_schema_has_a_description_that_can_leave_nothing_out():
    blocks = {field.name for field in DetectionModel.DESCRIPTOR.oneofs_by_name["model"].fields}
    assert set(families.FAMILIES) == blocks - {"experimental_model"}
    for field in dataclasses.fields(families.Family):
        assert field.default is field.default_factory is dataclasses.MISSING, field.name


@pytest.mark.parametrize("model", [DetectionModel(), DetectionModel(experimental_model={})])
def test_a_model_of_no_family_gets_no_answers(model):
    for ask in (families.of, families.block, families.capabilities):
        with pytest.raises(InputError, match="Give it an `ssd`, `faster_rcnn`"):
            ask(model)


def test_named_models_predict_what_their_configs_can():
    for model in catalogue.models():
        config = model.config().model
        can = families.capabilities(config)
        extras = ("masks",) * can.predicts_masks + ("keypoints",) * can.predicts_keypoints
        assert (model.family, model.predicts) == (families.of(config).name, ("boxes", *extras))


def test_a_proposal_network_has_no_classes_and_compiles():
    stages = "model.faster_rcnn.number_of_stages"
    one, two = (
        families.capabilities(config_of("faster_rcnn_resnet50_v1", f"{stages}={count}").model)
        for count in (1, 2)
    )
    assert (one.has_classes, bool(one.xla_obstacle)) == (False, False)
    assert (two.has_classes, bool(two.xla_obstacle)) == (True, True)


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("efficientdet_d0", {"max_total_detections": 7}),
        ("yolov3", {"max_total_detections": 7}),
        ("faster_rcnn_resnet50_v1", {"first_stage_max_proposals": 300, "max_total_detections": 7}),
        ("centernet_resnet50_v2", {"max_box_predictions": 7}),
    ],
)
def test_the_detection_limit_can_be_set_without_a_change_in_what_is_suppressed(name, limits):
    model = config_of(name).model
    families.set_max_detections(model, 7)
    can = families.capabilities(model)
    assert can.detection_limits == limits
    assert (can.suppression is None) == name.startswith("centernet")
    require_buildable(model, training=True)


@pytest.mark.parametrize(
    ("name", "assignment", "field"),
    [
        ("ssd_resnet50_v1_fpn", "ssd.feature_extractor.use_depthwise=true", "use_depthwise"),
        ("ssd_resnet50_v1_fpn", "ssd.feature_extractor.use_depthwise=false", None),
        ("anchorfree_resnet18", "ssd.feature_extractor.use_depthwise=true", None),
        ("faster_rcnn_resnet50_v1", "faster_rcnn.feature_extractor.fpn={}", "fpn"),
        ("centernet_resnet50_v2", "center_net.post_processing.logit_scale=2", "logit_scale"),
        ("efficientdet_d0", "ssd.post_processing.logit_scale=2", None),
        ("yolov3", "yolo.post_processing.score_converter=SOFTMAX", "score_converter"),
        ("yolov3", "yolo.post_processing.score_converter=SIGMOID", None),
    ],
)
def test_a_field_is_named_only_where_the_model_ignores_it(name, assignment, field):
    config = config_of(name, f"model.{assignment}")
    notes = check_pipeline(config, training=True, evaluating=True).notes
    assert [note.rstrip(".").rpartition(".")[2] for note in notes] == ([field] if field else [])


def test_the_builder_and_the_checks_list_the_same_faults():
    config = config_of(
        "faster_rcnn_resnet50_v1",
        "model.faster_rcnn.feature_extractor.type=resnet5",
        "model.faster_rcnn.first_stage_nms_iou_threshold=7",
        "model.faster_rcnn.context_config={}",
    )
    config.model.faster_rcnn.ClearField("initial_crop_size")
    errors = check_pipeline(config, training=True, evaluating=True).errors
    with pytest.raises(InputError, match="4 faults") as caught:
        require_buildable(config.model, training=True)
    assert len(errors) == 4 and all(str(error) in str(caught.value) for error in errors)


def test_only_a_run_needs_post_processing(ssd):
    ssd.model.ssd.ClearField("post_processing")
    require_buildable(ssd.model, training=True)
    (error,) = check_pipeline(ssd, training=True, evaluating=True).errors
    assert error.problem == "`post_processing` is missing."
