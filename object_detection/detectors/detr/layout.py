"""The family as a `DetectionModel`, with its dict keys and its checkpoint keys."""

from __future__ import annotations

from collections.abc import Iterable

from object_detection.checkpoints.layouts import parts
from object_detection.checkpoints.layouts.tree import Layout
from object_detection.compat import groundtruth
from object_detection.compat.family_model import NamedTupleModel
from object_detection.core.types import GroundTruth
from object_detection.detectors.detr.detector import Detr, QueryPredictions
from object_detection.detectors.detr.network import BODY, CLASS_HEADS, NECK
from object_detection.nn.layers import Layer


class DetrMetaArch(NamedTupleModel[QueryPredictions]):
    """What `model_builder.build` returns for a detection transformer."""

    _KEYS = NamedTupleModel._KEYS | {"logits": "query_logits", "boxes": "query_boxes"}
    _EXTRACTOR_ATTRIBUTES = ("_feature_extractor", "_transformer")

    def __init__(self, detector: Detr, is_training: bool) -> None:
        layers = detector.layers()
        layout: Layout = {
            "_feature_extractor": {
                "classification_backbone": parts.all_stages(detector.extractor.backbone),
                "neck": _by_name(layers, NECK),
            },
            "_transformer": _by_name(layers, BODY),
            "_class_heads": _by_name(layers, CLASS_HEADS),
        }
        super().__init__(detector, layout, is_training, QueryPredictions)

    def _groundtruth_for_predict(self) -> GroundTruth | None:
        """D-FINE denoises, if it was given ground truth before."""
        is_given = self.groundtruth_has_field("boxes")
        return groundtruth.from_model(self) if self._is_training and is_given else None


def _by_name(layers: Iterable[Layer], scope: str) -> Layout:
    """The layers in `scope`, nested as their names are. So those names must never change."""
    tree: Layout = {}
    for layer in layers:
        if layer.name.startswith(f"{scope}/"):
            name = layer.name.removeprefix(f"{scope}/").replace("/BatchNorm", "_norm")
            *path, last = name.split("/")
            node = tree
            for step in path:
                node = node.setdefault(step, {})  # type: ignore[assignment]
            node[last] = layer
    return tree
