"""What every family's description must say."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from google.protobuf.message import Message

from object_detection.config import pipeline, recipes
from object_detection.config.backbones import ExtractorType
from object_detection.config.families.checkpoint_keys import CheckpointKeys
from object_detection.config.named_model import Model
from object_detection.config.recipes import Recipe
from object_detection.core.errors import InputError
from object_detection.protos.losses_pb2 import ClassificationLoss
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.post_processing_pb2 import BatchNonMaxSuppression


@dataclasses.dataclass(frozen=True)
class Capabilities:
    """What the model of one config can do."""

    has_classes: bool  # False if it only finds objects, as a proposal network does.
    predicts_masks: bool
    predicts_keypoints: bool
    uses_labeled_classes: bool  # Its loss spares the classes that an image was not labelled for.
    # The block of its last non-maximum suppression, or None if it suppresses nothing.
    suppression: BatchNonMaxSuppression | None
    # The fields that cap the detections in one image, by name: in all, and of each class.
    detection_limits: dict[str, int]
    class_detection_limits: dict[str, int]
    xla_obstacle: str | None  # The part of it that XLA cannot compile, in words.
    int8_obstacle: str | None  # The part of it that int8 would ruin, in words.
    needs_one_size: bool  # Its graph is traced for one height and width of the input.


@dataclasses.dataclass(frozen=True)
class DataFit:
    """What `init` has worked out from the data, for a family to take into a recipe."""

    input_size: tuple[int, int]
    detection_limit: int
    has_gpu: bool
    pyramid: Recipe  # The `min_level`, `max_level` and `anchor_scale` that suit the objects.
    # That many anchors, as (height, width) in input pixels, from small to large.
    cluster_anchors: Callable[[int], Sequence[Sequence[float]]]


class HubModel(NamedTuple):
    """What a folder in the format of `transformers` holds."""

    model: Model  # Its config has the folder's own classes and preprocessing.
    class_names: dict[int, str]  # By our ids, from 1. An id that stands for no class is left out.


@dataclasses.dataclass(frozen=True)
class Family:
    """A family of detectors. No field has a default, so mypy lists what a new one lacks."""

    name: str  # Of its block under `model`.
    package: str  # Holds its detector, and a `build` module.
    extractors: Mapping[str, ExtractorType]  # By the value of `feature_extractor.type`.
    takes_users_extractors: bool

    capabilities: Callable[[DetectionModel], Capabilities]
    # Sets its detection limit, where that is not only the limit of its suppression.
    set_max_detections: Callable[[DetectionModel, int], None] | None
    # The field of its block that names a label map with keypoints, if it has one.
    keypoint_map_field: str | None
    checkpoint_keys: CheckpointKeys

    # Its own rules, given whether the model trains. Ranges of values are in config/value_checks.py.
    errors: Callable[[DetectionModel, bool], Iterable[InputError]]
    required_fields: str  # Those that a run needs, beside `num_classes` and `image_resizer`.
    # For fields that act only in some configs: whether this one ignores them, by `Message.field`.
    without_effect: Callable[[DetectionModel], Mapping[str, bool]]

    # For the override keys `focal_loss_*` and `classification_localization_weight_ratio`.
    classification_loss: Callable[[DetectionModel], ClassificationLoss] | None
    set_loss_ratio: Callable[[DetectionModel, float], None] | None
    # Its own override keys. Each sets the field of its name, in the blocks that it finds.
    override_keys: Mapping[str, Callable[[DetectionModel], Sequence[Message]]]

    named_models: Callable[[], Iterable[Model]]
    # Reads a local folder in the format of `transformers`. None if it is another family's.
    read_hub_folder: Callable[[str], HubModel | None] | None
    fit: Callable[[Recipe, DataFit], Recipe] | None  # The values that `init` changes in a recipe.
    # For `testing` and `doctor`, on 64x64 images. The last has the most heads.
    tiny_models: Mapping[str, Callable[[], DetectionModel]]
    # Edits a tiny model whose loss would otherwise jump with rounding, so that devices can agree.
    steady_loss: Callable[[DetectionModel], None] | None


def tiny_model(name: str) -> DetectionModel:
    """The model in config/templates/tiny_NAME.config."""
    return pipeline.parse(f"model {{ {recipes.template(f'tiny_{name}')} }}", place=name).model


def boxes_only(suppression: BatchNonMaxSuppression) -> Capabilities:
    """Of a model that predicts boxes with classes, and ends in `suppression`."""
    return Capabilities(
        has_classes=True,
        predicts_masks=False,
        predicts_keypoints=False,
        uses_labeled_classes=False,
        suppression=suppression,
        detection_limits={"max_total_detections": suppression.max_total_detections},
        class_detection_limits={"max_detections_per_class": suppression.max_detections_per_class},
        xla_obstacle=None,
        int8_obstacle=None,
        needs_one_size=False,
    )
