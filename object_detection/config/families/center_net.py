"""CenterNet, with keypoints and masks."""

from __future__ import annotations

from collections.abc import Iterator

from object_detection.config import backbones, recipes
from object_detection.config.backbones import BACKBONES, alias
from object_detection.config.families.checkpoint_keys import CheckpointKeys, output_channels
from object_detection.config.families.family import Capabilities, Family, tiny_model
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import Recipe, block, lines
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.protos.center_net_pb2 import CenterNet
from object_detection.protos.model_pb2 import DetectionModel

_MOBILENET_STAGES = ("block_2", "block_5", "block_9", "top")
EXTRACTORS = backbones.extractor_types(
    usual_neck="fpn",
    aliases={
        # Their configs normalise the pixels, with channel_means and channel_stds.
        **{
            f"hourglass_{n}": alias(f"hourglass_{n}", "none", pixels=backbones.Pixels())
            for n in (10, 20, 32, 52)
        },
        "hourglass_104": alias(
            "hourglass_104", "none", stages=("exit_0", "exit_1"), pixels=backbones.Pixels()
        ),
        # In spite of their names, these two are ResNet v2.
        **{
            f"resnet_v1_{n}_fpn": alias(
                f"resnet{n}_v2",
                "fpn",
                keeps_unused_stages=True,
                pixels=backbones.IMAGENET_CENTERED_BGR,
            )
            for n in (18, 34)
        },
        **{f"resnet_v1_{n}_fpn": alias(f"keras_resnet{n}", "fpn") for n in (50, 101)},
        **{
            f"resnet_v2_{n}": alias(f"resnet{n}_v2", "deconvolutions", keeps_unused_stages=True)
            for n in (50, 101)
        },
        "mobilenet_v2": alias("mobilenet_v2", "light_deconvolutions"),
        "mobilenet_v2_fpn": alias("mobilenet_v2", "mobile_fpn", stages=_MOBILENET_STAGES),
        "mobilenet_v2_fpn_sep_conv": alias(
            "mobilenet_v2", "separable_mobile_fpn", stages=_MOBILENET_STAGES
        ),
        **{f"timm_resnet{n}_fpn": alias(f"timm_resnet{n}", "fpn") for n in (18, 50)},
    },
)


def _capabilities(model: DetectionModel) -> Capabilities:
    config = model.center_net
    suppression = config.post_processing.batch_non_max_suppression
    return Capabilities(
        has_classes=True,
        predicts_masks=config.HasField("mask_estimation_task")
        or config.HasField("deepmac_mask_estimation"),
        predicts_keypoints=bool(config.keypoint_estimation_task),
        uses_labeled_classes=config.object_center_params.use_labeled_classes,
        suppression=suppression if config.HasField("post_processing") else None,
        detection_limits={"max_box_predictions": config.object_center_params.max_box_predictions},
        class_detection_limits={},
        xla_obstacle=None,
        int8_obstacle=None,
        needs_one_size=False,
    )


def _set_max_detections(model: DetectionModel, count: int) -> None:
    model.center_net.object_center_params.max_box_predictions = count


_IGNORED_FIELDS = """PostProcessing.logit_scale PostProcessing.calibration_config
    PostProcessing.score_converter BatchNonMaxSuppression.change_coordinate_frame
    Loss.classification_weight Loss.localization_weight Loss.hard_example_miner
    Loss.random_example_sampler"""
_KEYPOINT_OVERRIDES = """peak_max_pool_kernel_size candidate_search_scale candidate_ranking_mode
    score_distance_offset box_scale keypoint_candidate_score_threshold rescore_instances
    unmatched_keypoint_score score_distance_multiplier std_dev_multiplier rescoring_threshold"""


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    if model.center_net.keypoint_estimation_task and not model.center_net.keypoint_label_map_path:
        yield InputError(
            "It is not set, but there is a keypoint_estimation_task.",
            place="model.center_net.keypoint_label_map_path",
            fix="Name a label map whose items list their `keypoints`.",
        )


def _without_effect(model: DetectionModel) -> dict[str, bool]:
    kind = EXTRACTORS.get(model.center_net.feature_extractor.type)
    has_fixed_neck = kind is not None and kind.neck not in ("mobile_fpn", "separable_mobile_fpn")
    has_fixed_depth = kind is not None and not kind.backbone.scalable
    return dict.fromkeys(_IGNORED_FIELDS.split(), True) | {
        "CenterNetFeatureExtractor.use_depthwise": kind is not None,
        "CenterNetFeatureExtractor.depth_multiplier": has_fixed_depth,
        "CenterNetFeatureExtractor.use_separable_conv": has_fixed_neck,
        "CenterNetFeatureExtractor.upsampling_interpolation": has_fixed_neck,
        "CenterNet.KeypointEstimation.argmax_postprocessing": any(
            task.argmax_postprocessing and task.candidate_ranking_mode != "gaussian_weighted_const"
            for task in model.center_net.keypoint_estimation_task
        ),
    }


def _only_keypoint_task(model: DetectionModel) -> list[CenterNet.KeypointEstimation]:
    tasks = list(model.center_net.keypoint_estimation_task)
    if len(tasks) == 1:
        return tasks
    logger.warning("A keypoint override was skipped: the model has %d keypoint tasks.", len(tasks))
    return []


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={"CenterNet": r"/_prediction_head_dict/"},
    parts={
        "backbone": r"/(_base_model|_network)/",
        "keypoint heads": r"/_prediction_head_dict/.*keypoint",
        "class head": r"/_prediction_head_dict/object_center/",
        "box head": r"/_prediction_head_dict/box",
    },
    class_count=lambda shapes: output_channels(shapes, "/object_center/"),
    separable_switches={
        "model.center_net.feature_extractor.use_separable_conv": r"/_feature_extractor_model/"
    },
)


_PAIRED_KEYPOINTS = {
    "eye": 0.025,
    "ear": 0.035,
    "shoulder": 0.079,
    "elbow": 0.072,
    "wrist": 0.062,
    "hip": 0.107,
    "knee": 0.087,
    "ankle": 0.089,
}
# COCO's keypoints in their order, each with its sigma for the OKS metric.
COCO_KEYPOINTS = {"nose": 0.026} | {
    f"{side}_{part}": sigma
    for part, sigma in _PAIRED_KEYPOINTS.items()
    for side in ("left", "right")
}


def _named_models() -> Iterator[Model]:
    for depth in (18, 50):
        name, title = f"centernet_timm_resnet{depth}_fpn", f"CenterNet on ImageNet ResNet-{depth}"
        recipe = _recipe(f"timm_resnet{depth}_fpn", 512) | {"fits_size": True}
        yield square(name, title, 512, recipe, BACKBONES[f"timm_resnet{depth}"].pretrained)
    for short_name, backbone, extractor, sizes in (
        ("mobilenet_v2_fpn", "MobileNet v2 with FPN", "mobilenet_v2_fpn_sep_conv", [512]),
        ("resnet50_v1_fpn", "ResNet-50 with FPN", "resnet_v1_50_fpn", [512]),
        ("resnet101_v1_fpn", "ResNet-101 with FPN", "resnet_v1_101_fpn", [512]),
        ("resnet50_v2", "ResNet-50 v2", "resnet_v2_50", [512]),
        ("resnet101_v2", "ResNet-101 v2", "resnet_v2_101", [512]),
        ("hourglass104", "Hourglass-104", "hourglass_104", [512, 1024]),
    ):
        for suffix in ("",) if "resnet101" in short_name else ("", "_kpts"):
            name, title = f"centernet_{short_name}{suffix}", f"CenterNet on {backbone}"
            for size in sizes:
                yield square(name, title, size, _recipe(extractor, size, keypoints=bool(suffix)))


def _tiny_with_keypoints() -> DetectionModel:
    model = tiny_model("center_net")
    centers, boxes = model.center_net.object_center_params, model.center_net.object_detection_task
    task = model.center_net.keypoint_estimation_task.add(
        task_name="shape",
        keypoint_class_name="shape",
        keypoint_regression_loss_weight=0.1,
        num_candidates_per_keypoint=10,
        offset_peak_radius=1,
        per_keypoint_offset=True,
        heatmap_head_params=centers.center_head_params,
        offset_head_params=centers.center_head_params,
        regress_head_params=centers.center_head_params,
    )
    task.loss.localization_loss.CopyFrom(boxes.localization_loss)
    task.loss.classification_loss.CopyFrom(centers.classification_loss)
    return model


def _recipe(extractor: str, size: int, keypoints: bool = False) -> Recipe:
    mirrored = [0, *(index + step for index in range(1, 17, 2) for step in (1, 0))]
    flip = block("random_horizontal_flip", f"keypoint_flip_permutation: {mirrored}")
    crop = block(
        "random_crop_image", "min_aspect_ratio: 0.5\nmax_aspect_ratio: 1.7\nrandom_coef: 0.25"
    )
    steps = [flip if keypoints else recipes.FLIP, crop]
    steps += [f"random_adjust_{n} {{}}" for n in ("hue", "contrast", "saturation", "brightness")]
    is_hourglass = extractor.startswith("hourglass")
    batch_size, rate = (4, 0.00025) if is_hourglass else (16, 0.001)
    recipe = recipes.training(batch_size, steps, adam_rate=rate) | {
        "family": "center_net",
        "model": recipes.template("center_net"),
        "extractor": extractor,
        "resizer": recipes.padded(size, size),
        "heads": "use_depthwise: true" if extractor.endswith("sep_conv") else "",
    }
    if is_hourglass:
        recipe["extractor_extras"] = lines(
            "bgr_ordering: true",
            "channel_means: [104.01362, 114.034225, 119.916595]",
            "channel_stds: [73.60277, 69.89082, 70.91508]",
        )
    return recipe | _person_keypoints() if keypoints else recipe


def _person_keypoints() -> Recipe:
    def entries(field: str, factor: int) -> str:
        pairs = ((label, sigma * factor) for label, sigma in COCO_KEYPOINTS.items())
        return lines(*(f'{field} {{ key: "{key}" value: {value:g} }}' for key, value in pairs))

    return {
        "extra_output": "keypoints",
        "keypoint_task": recipes.template("keypoint_task"),
        "keypoint_widths": entries("keypoint_label_to_std", 10),
        "eval_extras": recipes.template("keypoint_metric"),
        "keypoint_sigmas": entries("keypoint_label_to_sigmas", 1),
        "reader_extras": f"num_keypoints: {len(COCO_KEYPOINTS)}",
    }


FAMILY = Family(
    name="center_net",
    package="object_detection.detectors.centernet",
    extractors=EXTRACTORS,
    takes_users_extractors=True,
    capabilities=_capabilities,
    set_max_detections=_set_max_detections,
    keypoint_map_field="keypoint_label_map_path",
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="object_center_params",
    without_effect=_without_effect,
    classification_loss=None,
    set_loss_ratio=None,
    override_keys=dict.fromkeys(_KEYPOINT_OVERRIDES.split(), _only_keypoint_task),
    named_models=_named_models,
    read_hub_folder=None,
    fit=None,
    tiny_models={
        "center_net": lambda: tiny_model("center_net"),
        "center_net_keypoints": _tiny_with_keypoints,
    },
    steady_loss=None,
)
