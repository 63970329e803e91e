"""Faster R-CNN and Mask R-CNN."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from object_detection.config import backbones, recipes, support, value_checks
from object_detection.config.backbones import alias
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import (
    Capabilities,
    DataFit,
    Family,
    boxes_only,
    tiny_model,
)
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import Recipe, block
from object_detection.core.errors import InputError
from object_detection.protos.faster_rcnn_pb2 import FasterRcnn
from object_detection.protos.model_pb2 import DetectionModel

# Without a neck, the backbone's last stage serves the second stage.
EXTRACTORS = backbones.extractor_types(
    usual_neck="fpn",
    aliases={
        **{
            f"faster_rcnn_resnet{n}_keras": alias(
                f"resnet{n}", "none", stages=("conv4",), keeps_unused_stages=True
            )
            for n in (50, 101, 152)
        },
        **{
            f"faster_rcnn_resnet{n}_fpn_keras": alias(f"resnet{n}", "fpn", keeps_unused_stages=True)
            for n in (50, 101, 152)
        },
        "faster_rcnn_inception_resnet_v2_keras": alias(
            "inception_resnet_v2", "none", stages=("block17",), keeps_unused_stages=True
        ),
    },
)


def _capabilities(model: DetectionModel) -> Capabilities:
    config = model.faster_rcnn
    boxes = boxes_only(config.second_stage_post_processing.batch_non_max_suppression)
    predictor = config.second_stage_box_predictor.mask_rcnn_box_predictor
    proposals = {"first_stage_max_proposals": config.first_stage_max_proposals}
    crops = "the crops that an R-CNN's second stage takes"
    return dataclasses.replace(
        boxes,
        has_classes=config.number_of_stages != 1,
        predicts_masks=config.number_of_stages == 3 and predictor.predict_instance_masks,
        detection_limits=proposals | boxes.detection_limits,
        xla_obstacle=crops if config.number_of_stages > 1 else None,
    )


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    config, place = model.faster_rcnn, "model.faster_rcnn"
    if config.number_of_stages == 1:
        return
    needed = "initial_crop_size maxpool_kernel_size maxpool_stride second_stage_box_predictor"
    yield from value_checks.missing(config, place, needed)
    if training:  # It draws the second stage's batch from the proposals.
        yield from value_checks.out_of_order(
            config, place, "second_stage_batch_size", "first_stage_max_proposals"
        )
    if config.HasField("initial_crop_size"):
        yield from value_checks.out_of_order(
            config, place, "maxpool_kernel_size", "initial_crop_size"
        )
    kind = config.second_stage_box_predictor.WhichOneof("box_predictor_oneof")
    place = f"{place}.second_stage_box_predictor"
    if kind == "mask_rcnn_box_predictor":
        yield from _predictor_errors(config, f"{place}.{kind}")
    elif kind and kind not in support.NOT_BUILT:
        fix = "Use mask_rcnn_box_predictor."
        yield InputError(f"The second stage cannot use {kind}.", place=place, fix=fix)


def _predictor_errors(config: FasterRcnn, place: str) -> Iterator[InputError]:
    predictor = config.second_stage_box_predictor.mask_rcnn_box_predictor
    fixes = {"box_code_size": "Set it to 4."} if predictor.box_code_size != 4 else {}
    if config.number_of_stages == 3:
        sizes = ("mask_height", "mask_width", "mask_prediction_num_conv_layers")
        fixes |= {name: "Set it to 1 or more." for name in sizes if getattr(predictor, name) < 1}
        if not predictor.predict_instance_masks:
            fixes["predict_instance_masks"] = "Set it to true, or set number_of_stages to 2."
    for name, fix in fixes.items():
        problem = f"It is {str(getattr(predictor, name)).lower()}."
        yield InputError(problem, place=f"{place}.{name}", fix=fix)


def _without_effect(model: DetectionModel) -> dict[str, bool]:
    config = model.faster_rcnn.feature_extractor
    has_no_neck = config.type in EXTRACTORS and EXTRACTORS[config.type].neck == "none"
    has_norm = "batch_norm" in (config.conv_hyperparams.WhichOneof("normalizer_oneof") or "")
    return {
        "FeaturePyramidNetworks.normalize_projections": not has_norm,
        "FasterRcnnFeatureExtractor.fpn": has_no_neck,
        "FasterRcnnFeatureExtractor.conv_hyperparams": has_no_neck
        and not config.override_base_feature_extractor_hyperparams,
        "HardExampleMiner.max_negatives_per_positive": True,
        "HardExampleMiner.min_negatives_per_image": True,
        "ClassificationLoss.bootstrapped_sigmoid": True,
        "ClassificationLoss.penalty_reduced_logistic_focal_loss": True,
        "ClassificationLoss.weighted_dice_classification_loss": True,
    }


def _set_loss_ratio(model: DetectionModel, ratio: float) -> None:
    config = model.faster_rcnn
    config.first_stage_localization_loss_weight = 1.0
    config.second_stage_localization_loss_weight = 1.0
    config.first_stage_objectness_loss_weight = ratio
    config.second_stage_classification_loss_weight = ratio


def _class_count(shapes: Shapes) -> int | None:
    columns = output_channels(shapes, "/_class_prediction_head/")
    return columns and columns - 1


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={
        "Mask R-CNN": r"/_third_stage_heads/",
        "Faster R-CNN": r"/_feature_extractor_for_proposal_features/",
    },
    parts={
        "backbone": r"/_feature_extractor_for_\w+/layer_with_weights",
        "proposal network": r"/_first_stage_",
        "mask head": r"/_third_stage_heads/",
        "class head": r"/_mask_rcnn_box_predictor/_class_prediction_head/",
        "box head": r"/_mask_rcnn_box_predictor/_box_prediction_head/",
    },
    class_count=_class_count,
)


def _named_models() -> Iterator[Model]:
    for depth in (50, 101, 152):
        name, title = f"faster_rcnn_resnet{depth}_v1", f"Faster R-CNN on ResNet-{depth}"
        for size in (640, 1024):
            yield square(name, title, size, _square_resnet(depth, size))
        # This size has a box for each class, so it is an architecture of its own.
        recipe = _two_stages(f"faster_rcnn_resnet{depth}_keras", recipes.padded(800, 1333), 2)
        yield Model(f"{name}_800x1333", f"{name}_800x1333", title, (1333, 1333), recipe)
        yield square(f"{name}_fpn", f"{title} with FPN", 640, _resnet_fpn(depth, 640))
    for kind, title, masks in (("faster", "Faster", False), ("mask", "Mask", True)):
        name, title = f"{kind}_rcnn_inception_resnet_v2", f"{title} R-CNN on Inception-ResNet v2"
        for size in (1024,) if masks else (1024, 640):
            yield square(name, title, size, _inception(size, masks))


def _fit(recipe: Recipe, data: DataFit) -> Recipe:
    return {"max_detections": max(int(recipe["max_detections"]), data.detection_limit)}


def _tiny_mask_rcnn() -> DetectionModel:
    model = tiny_model("faster_rcnn")
    model.faster_rcnn.number_of_stages = 3
    predictor = model.faster_rcnn.second_stage_box_predictor.mask_rcnn_box_predictor
    predictor.predict_instance_masks, predictor.mask_prediction_conv_depth = True, 16
    return model


def _steady_loss(model: DetectionModel) -> None:
    """Rounding would change which proposals are chosen, and the loss by half.

    So each of the 16x16 anchors gives one, close to itself, and the second stage takes them all.
    """
    config = model.faster_rcnn
    config.first_stage_anchor_generator.multiscale_anchor_generator.scales_per_octave = 1
    initializer = config.first_stage_box_predictor_conv_hyperparams.initializer
    initializer.random_normal_initializer.stddev = 0.01
    config.first_stage_nms_iou_threshold = 1.0
    config.first_stage_max_proposals = config.second_stage_batch_size = 256
    config.second_stage_balance_fraction = 0.125


def _two_stages(extractor: str, resizer: str, batch_size: int) -> Recipe:
    return {
        **recipes.training(batch_size, [recipes.FLIP]),
        "family": "faster_rcnn",
        "model": recipes.template("faster_rcnn"),
        "extractor": extractor,
        "resizer": resizer,
        "anchors": block(
            "grid_anchor_generator", "scales: [0.25, 0.5, 1, 2]", "aspect_ratios: [0.5, 1, 2]"
        ),
        "crop_size": 14,
        "pool_size": 2,
        "max_detections": 100,
        "clipping": "gradient_clipping_by_norm: 10",
    }


def _square_resnet(depth: int, size: int) -> Recipe:
    """These train the backbone's batch norm, and share one box among the classes."""
    resizer = recipes.fixed_shape(size, size) if size == 1024 else recipes.padded(size, size)
    return _two_stages(f"faster_rcnn_resnet{depth}_keras", resizer, batch_size=4) | {
        "extractor_extras": "batch_norm_trainable: true",
        "clip_anchors": "clip_anchors_to_image: true",
        "predictor_fields": "share_box_across_classes: true",
        "max_detections": 300,
    }


def _resnet_fpn(depth: int, size: int) -> Recipe:
    return _square_resnet(depth, size) | {
        "extractor": f"faster_rcnn_resnet{depth}_fpn_keras",
        "extractor_extras": recipes.lines(
            "batch_norm_trainable: true\nfpn { min_level: 2 max_level: 6 }",
            recipes.OWN_HYPERPARAMS,
            block("conv_hyperparams", recipes.hyperparams(recipes.TRUNCATED_NORMAL, 4e-4)),
        ),
        "norm_decay": 0.997,
        "anchors": recipes.pyramid_anchors(2, 6, 2, "normalize_coordinates: false"),
        "predictor_fields": "",
    }


def _inception(size: int, masks: bool) -> Recipe:
    resizer = recipes.fixed_shape(size, size)
    recipe = _two_stages("faster_rcnn_inception_resnet_v2_keras", resizer, batch_size=2)
    recipe |= {"crop_size": 17, "pool_size": 1}
    if not masks:
        return recipe
    return recipe | {
        **recipes.MASKS,
        "stages": "number_of_stages: 3  # The third predicts masks.\nresize_masks: false",
        "predictor_fields": recipes.template("mask_head"),
        "mask_depth": "0  # Worked out from the features and the number of classes.",
        "published_mask_depth": "256  # As in the published weights.",
        "mask_loss": "second_stage_mask_prediction_loss_weight: 4",
    }


FAMILY = Family(
    name="faster_rcnn",
    package="object_detection.detectors.rcnn",
    extractors=EXTRACTORS,
    takes_users_extractors=True,
    capabilities=_capabilities,
    set_max_detections=None,
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="""first_stage_anchor_generator first_stage_box_predictor_conv_hyperparams
        second_stage_post_processing""",
    without_effect=_without_effect,
    classification_loss=lambda model: model.faster_rcnn.second_stage_classification_loss,
    set_loss_ratio=_set_loss_ratio,
    override_keys={},
    named_models=_named_models,
    read_hub_folder=None,
    fit=_fit,
    tiny_models={
        "faster_rcnn": lambda: tiny_model("faster_rcnn"),
        "mask_rcnn": _tiny_mask_rcnn,
    },
    steady_loss=_steady_loss,
)
