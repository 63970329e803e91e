"""The public face of YOLO models."""

from __future__ import annotations

from typing import Any

from object_detection.compat.family_model import FamilyModel
from object_detection.detectors.yolo.detector import YoloPredictions


class YoloMetaArch(FamilyModel):
    """What `model_builder.build` returns for YOLOv3."""

    def _prediction_dict(self, predictions: YoloPredictions) -> dict[str, Any]:
        return {"preprocessed_inputs": predictions.images, "output_maps": predictions.maps}

    def _predictions(self, prediction_dict: dict[str, Any]) -> YoloPredictions:
        return YoloPredictions(
            prediction_dict["preprocessed_inputs"], prediction_dict["output_maps"]
        )
