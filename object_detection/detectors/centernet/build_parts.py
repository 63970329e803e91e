"""The parts of a `CenterNet` message that all of its tasks have: head shapes and losses."""

from __future__ import annotations

from google.protobuf.message import Message

from object_detection.core.errors import InputError
from object_detection.detectors.common.builders import losses
from object_detection.nn.heads.cell_heads import HeadShape
from object_detection.nn.losses import Loss
from object_detection.protos.center_net_pb2 import CenterNet
from object_detection.protos.losses_pb2 import Loss as LossConfig

PLACE = "model.center_net"


def head(task: Message, field: str, place: str, channels: int, bias: float = 0.0) -> HeadShape:
    """The head that the `PredictionHeadParams` in `field` of `task` describes."""
    if not task.HasField(field):
        return HeadShape(channels, bias=bias)
    given = getattr(task, field)
    filters, sizes = list(given.num_filters), list(given.kernel_sizes)
    if len(filters) != len(sizes):
        raise InputError(
            f"num_filters is {filters} and kernel_sizes is {sizes}.",
            place=f"{place}.{field}",
            fix="Give each of them one number, 1 or more, for every hidden layer.",
        )
    return HeadShape(channels, tuple(zip(filters, sizes, strict=True)), bias)


def class_loss(
    task: CenterNet.ObjectCenterParams | CenterNet.MaskEstimation | LossConfig, place: str
) -> Loss:
    return losses.build(task.classification_loss, f"{place}.classification_loss")


def point_loss(task: CenterNet.ObjectDetection | LossConfig, place: str) -> Loss:
    given, place = task.localization_loss, f"{place}.localization_loss"
    if given.HasField("weighted_iou") or given.HasField("weighted_giou"):
        raise InputError(
            "An IoU loss compares boxes, but these heads give sizes and offsets.",
            place=place,
            fix="Use `l1_localization_loss {}`.",
        )
    return losses.build(given, place)
