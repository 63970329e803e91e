"""The family's description, and the rules of its config."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from google.protobuf.message import Message

from object_detection.config import backbones, pipeline
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.detr import hub_folder, models
from object_detection.config.families.family import Capabilities, Family, tiny_model
from object_detection.core.errors import InputError
from object_detection.protos.detr_pb2 import Detr
from object_detection.protos.model_pb2 import DetectionModel

EXTRACTORS = backbones.extractor_types(usual_neck="the architecture's")

_PLACE = "model.detr"
# For each block of sizes: how its types start, and the length of each of its lists.
_SIZES = {
    "resnet": ("timm_resnet", {"stage_channels": 4, "stage_blocks": 4}),
    "hgnet": (
        "hgnet_v2",
        {"stem_channels": 2, "stage_inner_channels": 4, "stage_channels": 4}
        | {"stage_blocks": 4, "stage_layers": 4},
    ),
    "dinov2": ("dinov2", {}),
}
_MOST_LEVELS = 4


def _capabilities(model: DetectionModel) -> Capabilities:
    config = model.detr
    deformable = config.WhichOneof("architecture") in ("d_fine", "rf_detr")
    return Capabilities(
        has_classes=True,
        predicts_masks=False,
        predicts_keypoints=False,
        uses_labeled_classes=False,
        suppression=None,
        detection_limits={
            "num_queries": config.num_queries,
            "max_detections": config.max_detections,
        },
        class_detection_limits={},
        xla_obstacle=None,
        int8_obstacle="the places at which its attention reads the maps" if deformable else None,
        needs_one_size=deformable,
    )


def _set_max_detections(model: DetectionModel, count: int) -> None:
    model.detr.max_detections = count


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    config = model.detr
    yield from _extractor_errors(config)
    for place, channels, divisor in _divisions(config):
        if divisor > 0 and channels % divisor:
            problem = f"{channels} channels cannot be split into {divisor} equal parts."
            fix = "Choose channels that are a multiple of 4 and of the number of heads."
            yield InputError(problem, place=f"{_PLACE}.{place}", fix=fix)
    resizes = config.image_resizer.WhichOneof("image_resizer_oneof")
    needs_size = _capabilities(model).needs_one_size
    if needs_size and resizes and not pipeline.input_size(config.image_resizer):
        yield InputError(
            "D-FINE and RF-DETR need one input size.",
            place=f"{_PLACE}.image_resizer",
            fix="Use a fixed_shape_resizer, or set pad_to_max_dimension.",
        )
    if config.HasField("d_fine"):
        yield from _d_fine_errors(config)


def _divisions(config: Detr) -> Iterator[tuple[str, int, int]]:
    """The place of each number of channels that is split, that number, and the parts."""
    channels, dinov2 = config.hidden_size, config.feature_extractor.dinov2
    yield "hidden_size", channels, 4  # A position is a sine and a cosine along each axis.
    yield "decoder.num_heads", channels, config.decoder.num_heads
    yield "feature_extractor.dinov2.num_heads", dinov2.hidden_size, dinov2.num_heads
    if config.HasField("original"):
        yield "original.encoder.num_heads", channels, config.original.encoder.num_heads
    if config.HasField("rf_detr"):
        yield "rf_detr.sampling_heads", channels, config.rf_detr.sampling_heads
    if config.HasField("d_fine"):
        own = config.d_fine
        yield "d_fine.encoder_size", own.encoder_size, 4
        yield "d_fine.encoder.num_heads", own.encoder_size, own.encoder.num_heads


def _extractor_errors(config: Detr) -> Iterator[InputError]:
    given, place = config.feature_extractor, f"{_PLACE}.feature_extractor"
    statistics = [name for name in ("channel_means", "channel_stds") if getattr(given, name)]
    yield from _wrong_lengths(given, place, dict.fromkeys(statistics, 3))
    if (kind := given.WhichOneof("sizes")) is None:
        return
    start, lengths = _SIZES[kind]
    if not given.type.startswith(start):
        problem = f"These sizes are not those of `{given.type}`."
        fix = f"Remove the block, or choose a type that starts with `{start}`."
        yield InputError(problem, place=f"{place}.{kind}", fix=fix)
    yield from _wrong_lengths(getattr(given, kind), f"{place}.{kind}", lengths)
    layers = list(given.dinov2.output_layers)
    in_order = layers == sorted(set(layers)) and max(layers, default=0) > 0
    if kind == "dinov2" and not (in_order and layers[-1] <= given.dinov2.num_layers):
        fix = f"List one or more of the layers 1 to {given.dinov2.num_layers}, in order."
        yield InputError(f"It is {layers}.", place=f"{place}.dinov2.output_layers", fix=fix)
    if config.HasField("d_fine") and (kind == "dinov2" or given.resnet.dilated):
        problem = "With these sizes, the backbone lacks the strides that D-FINE reads."
        yield InputError(problem, place=f"{place}.{kind}", fix="Remove the block.")


def _wrong_lengths(block: Message, place: str, lengths: dict[str, int]) -> Iterator[InputError]:
    for name, length in lengths.items():
        if len(values := list(getattr(block, name))) != length:
            fix = f"Give it {length} values."
            yield InputError(f"It is {values}.", place=f"{place}.{name}", fix=fix)


def _d_fine_errors(config: Detr) -> Iterator[InputError]:
    own, place = config.d_fine, f"{_PLACE}.d_fine"
    if not 0 < len(own.sampling_points) <= _MOST_LEVELS:
        yield InputError(
            f"It is {list(own.sampling_points)}.",
            place=f"{place}.sampling_points",
            fix=f"Give a number for each of 1 to {_MOST_LEVELS} levels, such as [3, 6, 3].",
        )
    if own.num_bins % 2 or own.num_bins < max(4, own.quality_chances - 1):
        fix = "Give it an even value from 4 up, and no less than quality_chances."
        yield InputError(f"The value is {own.num_bins}.", place=f"{place}.num_bins", fix=fix)


def _set_loss_ratio(model: DetectionModel, ratio: float) -> None:
    """The boxes have two weights, which keep their published values."""
    model.detr.loss.ClearField("l1_weight")
    model.detr.loss.ClearField("giou_weight")
    model.detr.loss.classification_weight = ratio


def _class_count(shapes: Shapes) -> int | None:
    channels = output_channels(shapes, "/_class_heads/decoder/")
    has_no_object = not any("/_class_heads/proposals/" in path for path in shapes)
    return channels and channels - has_no_object


def _steady_loss(model: DetectionModel) -> None:
    """The tiny D-FINE has 20 cells. With a query for each, rounding cannot change the choice."""
    model.detr.num_queries = 20


FAMILY = Family(
    name="detr",
    package="object_detection.detectors.detr",
    extractors=EXTRACTORS,
    takes_users_extractors=False,
    capabilities=_capabilities,
    set_max_detections=_set_max_detections,
    keypoint_map_field=None,
    checkpoint_keys=CheckpointKeys(
        architectures={
            "D-FINE": r"/_transformer/quality/",
            "RF-DETR": r"/_transformer/proposals/",
            "DETR": r"/_transformer/decoder/",
        },
        parts={"class head": r"/_class_heads/", "transformer": r"/_transformer/"},
        class_count=_class_count,
    ),
    errors=_errors,
    required_fields="",
    without_effect=lambda model: {},
    classification_loss=None,
    set_loss_ratio=_set_loss_ratio,
    override_keys={},
    named_models=models.named_models,
    read_hub_folder=hub_folder.read,
    fit=models.fit,
    tiny_models={
        name: functools.partial(tiny_model, name) for name in ("detr", "rf_detr", "d_fine")
    },
    steady_loss=_steady_loss,
)
