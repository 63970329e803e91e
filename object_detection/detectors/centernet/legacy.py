"""CenterNet under its old names: the `DetectionModel`, its dict keys and its checkpoint keys."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.checkpoints.layouts import parts
from object_detection.checkpoints.layouts.tree import Layout, functional
from object_detection.compat.family_model import FamilyModel, FeatureExtractor, no_autograph
from object_detection.core.model import PredictionDict
from object_detection.detectors.centernet.detector import CenterNet, CenterNetPredictions
from object_detection.nn.backbones.mobilenet import MobileNetV2
from object_detection.nn.extractor import Extractor, NoNeck
from object_detection.nn.necks.upsampling import Deconvolutions

_WHOLE_NUMBERS = ("detection_classes", "num_detections", "detection_masks")


class CenterNetMetaArch(FamilyModel[CenterNetPredictions]):
    """What `model_builder.build` returns for CenterNet."""

    _detector: CenterNet

    def __init__(self, detector: CenterNet, is_training: bool, returns_maps: bool = False) -> None:
        """With `returns_maps`, `postprocess` passes on its arguments too."""
        features = detector.extractor
        layout: Layout = {
            "_feature_extractor": feature_extractor(features)
            if isinstance(features, Extractor)
            else features,
            "_prediction_head_dict": {
                name: [functional(head.layers()) for head in row]
                for name, row in detector.heads.items()
            },
        }
        super().__init__(detector, layout, is_training)
        self._stride = detector.stride
        self._returns_maps = returns_maps
        if isinstance(self._feature_extractor, FeatureExtractor):
            self._feature_extractor.out_stride = detector.stride
            self._feature_extractor.num_feature_outputs = len(detector.extractor.out_channels)

    def _prediction_dict(self, predictions: CenterNetPredictions) -> PredictionDict:
        return {
            "preprocessed_inputs": predictions.images,
            "extracted_features": list(predictions.features),
            **{name: _Maps(maps, predictions.features) for name, maps in predictions.maps.items()},
        }

    def _predictions(self, prediction_dict: PredictionDict) -> CenterNetPredictions:
        maps = {name: prediction_dict[name] for name in self._detector.heads}
        return CenterNetPredictions(
            prediction_dict.get("preprocessed_inputs"),
            _Maps.common_source(list(maps.values())),
            {name: [tf.cast(x, tf.float32) for x in row] for name, row in maps.items()},
        )

    @no_autograph
    def postprocess(
        self, prediction_dict: PredictionDict, true_image_shapes: tf.Tensor, **params: object
    ) -> dict[str, tf.Tensor]:
        found = super().postprocess(prediction_dict, true_image_shapes)
        found |= {key: tf.cast(found[key], tf.int32) for key in _WHOLE_NUMBERS if key in found}
        if self._returns_maps:
            found |= {**prediction_dict, "true_image_shapes": true_image_shapes}
        return found


class _Maps(list[tf.Tensor]):
    """A head's maps, which know the features that they came from until a script changes them."""

    def __init__(self, maps: Sequence[tf.Tensor] = (), features: Sequence[tf.Tensor] = ()) -> None:
        super().__init__(maps)
        self._as_predicted, self._features = list(self), features

    @staticmethod
    def common_source(rows: Sequence[Sequence[tf.Tensor]]) -> list[tf.Tensor]:
        """The features, if every row is just as one call of `predict` left it."""
        features = getattr(rows[0], "_features", ())
        untouched = all(
            isinstance(row, _Maps)
            and row._features is features
            and list(map(id, row)) == list(map(id, row._as_predicted))
            for row in rows
        )
        return list(features) if untouched else []


def feature_extractor(extractor: Extractor) -> Layout:
    backbone, neck = extractor.backbone, extractor.neck
    every, used = parts.all_stages(backbone), parts.used_stages(backbone)
    if isinstance(neck, NoNeck):
        return {"_network": every}
    with_neck = functional([used, *neck.layers()])  # type: ignore[list-item]
    is_mobilenet = isinstance(backbone, MobileNetV2)
    if is_mobilenet and isinstance(neck, Deconvolutions):
        return {"_network": with_neck, "classification_backbone": with_neck}
    return {
        "_base_model": every,
        "_fpn_model" if is_mobilenet else "_resnet_model": used,
        "_feature_extractor_model": with_neck,
        "classification_backbone": every,
    }
