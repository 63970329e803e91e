"""The toy family, without TensorFlow. It becomes object_detection/config/families/toy.py."""

from __future__ import annotations

from object_detection.config import backbones
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import Family, boxes_only, tiny_model

_HEAD = "/_toy_head/"


def _class_count(shapes: Shapes) -> int | None:
    channels = output_channels(shapes, _HEAD)
    return channels and channels - 4


FAMILY = Family(
    name="toy",
    package="object_detection.detectors.toy",
    extractors=backbones.extractor_types(usual_neck="none"),
    takes_users_extractors=False,
    capabilities=lambda model: boxes_only(model.toy.post_processing.batch_non_max_suppression),
    set_max_detections=None,
    keypoint_map_field=None,
    checkpoint_keys=CheckpointKeys({"Toy": _HEAD}, {"output head": _HEAD}, _class_count),
    errors=lambda model, is_training: (),
    required_fields="",
    without_effect=lambda model: {},
    classification_loss=None,
    set_loss_ratio=None,
    override_keys={},
    named_models=lambda: (),
    read_hub_folder=None,
    fit=None,
    tiny_models={"toy": lambda: tiny_model("toy")},
    steady_loss=None,
)
