"""YOLO as a `DetectionModel`, with its dict keys and its checkpoint keys."""

from __future__ import annotations

from object_detection.checkpoints.darknet.network import Network
from object_detection.checkpoints.layouts import parts
from object_detection.checkpoints.layouts.tree import Layout, conv_and_norm
from object_detection.compat.family_model import NamedTupleModel
from object_detection.detectors.yolo import darknet
from object_detection.detectors.yolo.detector import Yolo, YoloPredictions
from object_detection.nn.necks.yolo_pyramid import Scale


class YoloMetaArch(NamedTupleModel[YoloPredictions]):
    """What `model_builder.build` returns for YOLOv3."""

    _KEYS = NamedTupleModel._KEYS | {"maps": "output_maps"}
    _detector: Yolo

    def __init__(self, detector: Yolo, is_training: bool) -> None:
        super().__init__(detector, _layout(detector), is_training, YoloPredictions)

    def _darknet_network(self) -> Network | None:
        return darknet.describe(self._detector)


def _layout(detector: Yolo) -> Layout:
    extractor, outputs = detector.extractor, zip(detector.outputs, detector.anchors, strict=True)
    return {
        "_feature_extractor": {
            "classification_backbone": parts.all_stages(extractor.backbone),
            "pyramid": [_scale(scale) for scale in extractor.neck.scales],
        },
        # With the number of anchors in its key, a layer's shape tells the number of classes.
        "_yolo_outputs": [{f"anchors_{len(shapes)}": conv} for conv, shapes in outputs],
    }


def _scale(scale: Scale) -> Layout:
    return {
        "entry": scale.entry and conv_and_norm(scale.entry),
        "trunk": [conv_and_norm(block) for block in scale.trunk.steps],
        "exit": conv_and_norm(scale.exit),
    }
