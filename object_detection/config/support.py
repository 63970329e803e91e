"""Which choices of the schema are built, and the nearest built one for each of the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from object_detection.config.schema import Setting
from object_detection.core import wording
from object_detection.core.errors import InputError

_RESNET_DEPTHS = (50, 101, 152)

METRICS = (
    "coco_detection_metrics",
    "coco_mask_metrics",
    "pascal_voc_detection_metrics",
    "weighted_pascal_voc_detection_metrics",
    "pascal_voc_instance_segmentation_metrics",
    "weighted_pascal_voc_instance_segmentation_metrics",
    "oid_V2_detection_metrics",
)

_FPNLITE = "ssd_mobilenet_v2_fpn_keras"
_RENAMED_IN_TF2 = (
    *(f"ssd_mobilenet_v{version}{fpn}" for version in (1, 2) for fpn in ("", "_fpn")),
    *(f"ssd_resnet{depth}_v1_fpn" for depth in _RESNET_DEPTHS),
    *(f"faster_rcnn_resnet{depth}{fpn}" for fpn in ("", "_fpn") for depth in _RESNET_DEPTHS),
    "faster_rcnn_inception_resnet_v2",
)
# Each TensorFlow 1 extractor, and the nearest supported one.
TF1_EXTRACTORS = {
    **{name: f"{name}_keras" for name in _RENAMED_IN_TF2},
    **{f"ssd_resnet{n}_v1_ppn": f"ssd_resnet{n}_v1_fpn_keras" for n in _RESNET_DEPTHS},
    "embedded_ssd_mobilenet_v1": "ssd_mobilenet_v1_keras",
    "ssd_mobilenet_v1_ppn": "ssd_mobilenet_v1_fpn_keras",
    "ssd_mobilenet_v2_mnasfpn": _FPNLITE,
    "ssd_mobilenet_v3_large": "ssd_mobilenet_v2_keras",
    "ssd_mobilenet_v3_large_prunable": "ssd_mobilenet_v2_keras",
    "ssd_mobilenet_v3_small": "ssd_mobilenet_v2_keras",
    "ssd_mobilenet_v3_small_prunable": "ssd_mobilenet_v2_keras",
    "ssd_mobilenet_edgetpu": "ssd_mobilenet_v2_keras",
    **{f"ssd_mobiledet_{device}": _FPNLITE for device in ("cpu", "dsp", "edgetpu", "gpu")},
    "ssd_spaghettinet": _FPNLITE,
    "ssd_inception_v2": "ssd_mobilenet_v2_keras",
    "ssd_inception_v3": "ssd_mobilenet_v2_keras",
    "ssd_pnasnet": "ssd_resnet50_v1_fpn_keras",
    "faster_rcnn_inception_v2": "faster_rcnn_resnet50_keras",
    "faster_rcnn_nas": "faster_rcnn_inception_resnet_v2_keras",
    "faster_rcnn_pnas": "faster_rcnn_inception_resnet_v2_keras",
}

# A field or metric that is not built: what it is called, and the nearest supported choice.
NOT_BUILT = {
    "deepmac_mask_estimation": ("DeepMAC", "Mask R-CNN, or CenterNet without this block"),
    "densepose_estimation_task": ("DensePose", "CenterNet with `keypoint_estimation_task`"),
    "load_dense_pose": ("DensePose", "keypoints, with `num_keypoints`"),
    "track_estimation_task": ("tracking", "CenterNet without this block"),
    "temporal_offset_task": ("tracking", "CenterNet without this block"),
    "load_track_id": ("tracking", "detection in single images, without this field"),
    "context_config": ("Context R-CNN", "Faster R-CNN without this block"),
    "load_context_features": ("Context R-CNN", "Faster R-CNN without this field"),
    "load_context_image_ids": ("Context R-CNN", "Faster R-CNN without this field"),
    "rfcn_box_predictor": ("R-FCN", "Faster R-CNN with `mask_rcnn_box_predictor`"),
    "expand_labels_hierarchy": ("label hierarchies", "records that list a box for each ancestor"),
    "sigmoid_calibration": ("sigmoid calibration", "`function_approximation`"),
    "class_id_sigmoid_calibrations": ("sigmoid calibration", "`class_id_function_approximations`"),
    "external_input_reader": ("a custom reader", "`tf_record_input_reader`"),
    "TF_SEQUENCE_EXAMPLE": ("video records", "`TF_EXAMPLE`, with one frame a record"),
    "lvis_mask_metrics": ("LVIS", "`coco_mask_metrics`"),
    "coco_panoptic_metrics": ("panoptic quality", "`coco_mask_metrics`"),
    "oid_challenge_detection_metrics": ("Open Images challenge", "`oid_V2_detection_metrics`"),
    "oid_challenge_segmentation_metrics": (
        "Open Images challenge",
        "`pascal_voc_instance_segmentation_metrics`",
    ),
    "precision_at_recall_detection_metrics": (
        "precision at recall",
        "`pascal_voc_detection_metrics`",
    ),
}


def unsupported(
    kind: str, name: str, choices: Iterable[str] = (), *, place: str = ""
) -> InputError:
    """The error for a choice that is not built. It names the nearest one that is.

    Args:
      kind: what was chosen, in words, such as "feature extractor" or "metric".
      name: the field's name or the string that made the choice.
      choices: what could have been chosen.
      place: the field's path.
    """
    if name in NOT_BUILT:
        title, nearest = NOT_BUILT[name]
        fix = f"The nearest supported choice is {nearest}."
        return InputError(f"`{name}` ({title}) is not supported.", place=place, fix=fix)
    if name in TF1_EXTRACTORS:
        return InputError(
            f"`{name}` is an extractor of TensorFlow 1, so this config is from TF1. "
            "TF1 models and their checkpoints are not supported.",
            place=place,
            fix=f"The nearest supported model is `{TF1_EXTRACTORS[name]}`. Start from its sample "
            "config and a TF2 checkpoint; your records and label map stay as they are.",
        )
    problem = f"Unknown {kind} `{name}`." if name else f"No {kind} is named."
    nearest_choice = wording.nearest(name, choices, cutoff=0)
    fix = f"The nearest supported choice is `{nearest_choice}`." if nearest_choice else ""
    return InputError(problem, place=place, fix=fix)


def unsupported_settings(settings: Iterable[Setting]) -> Iterator[InputError]:
    for setting in settings:
        field = setting.field
        if setting.key == "EvalConfig.metrics_set":
            if setting.value not in METRICS:
                yield unsupported("metric", setting.value, METRICS, place=setting.path)
        elif not setting.is_default:
            names = [field.name]
            if field.enum_type:
                names.append(field.enum_type.values_by_number[setting.value].name)
            for name in NOT_BUILT.keys() & names:
                yield unsupported("field", name, place=setting.path)
