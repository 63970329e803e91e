"""The public faces of two-stage detectors: the model, and users' own feature extractors."""

from __future__ import annotations

import abc
import dataclasses
from typing import Any

import tensorflow as tf

from object_detection.compat import detections, groundtruth
from object_detection.compat.anchors import Anchors, HasAnchors
from object_detection.compat.family_model import FamilyModel, no_autograph
from object_detection.compat.users_code import UsersLayer, as_written
from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.rcnn import legacy as layouts
from object_detection.detectors.rcnn.detector import RCNN, final_regions, relative_to_image
from object_detection.detectors.rcnn.types import (
    FirstStage,
    RCNNPredictions,
    Regions,
    SecondStage,
    flatten,
)
from object_detection.ops import boxes as box_ops
from object_detection.ops.resize import resize


@dataclasses.dataclass(frozen=True)
class PublicOptions:
    """The settings that only the `DetectionModel` methods act on."""

    resize_masks: bool = True
    raw_boxes_in_predict: bool = False
    detection_features: bool = False
    detection_crops: bool = False


class FasterRCNNMetaArch(HasAnchors, FamilyModel):
    """What `model_builder.build` returns for Faster R-CNN and Mask R-CNN."""

    _EXTRACTOR_LAYERS = (layouts.FIRST_FEATURES, layouts.SECOND_FEATURES, "_feature_extractor")
    _detector: RCNN

    def __init__(self, detector: RCNN, is_training: bool, options: PublicOptions) -> None:
        super().__init__(detector, layouts.rcnn(detector), is_training)
        self._options = options
        if isinstance(detector.extractor, UsersProposalFeatures):
            # Untracked, as its layers are in the checkpoint already.
            object.__setattr__(self, "_feature_extractor", detector.extractor.source)

    @property
    def _EXTRACTOR_ATTRIBUTES(self) -> tuple[str, ...]:  # type: ignore[override]
        names = (layouts.FIRST_FEATURES, layouts.SECOND_FEATURES)
        return tuple(name for name in names if hasattr(self, name))

    def _groundtruth_for_predict(self) -> GroundTruth | None:
        given = self._is_training and self.groundtruth_has_field("boxes")
        return groundtruth.from_model(self) if given else None

    @no_autograph
    def predict(
        self, preprocessed_inputs: tf.Tensor, true_image_shapes: tf.Tensor, **side_inputs: Any
    ) -> dict[str, Any]:
        outputs = super().predict(preprocessed_inputs, true_image_shapes)
        second = self._predictions(outputs).second
        if self._options.raw_boxes_in_predict and second is not None:
            shapes, boxes = _true_shapes(true_image_shapes, outputs), second.boxes
            rows = relative_to_image(tf.reshape(boxes, [tf.shape(boxes)[0], -1, 4]), shapes)
            outputs.setdefault("raw_detection_boxes", tf.reshape(rows, tf.shape(boxes)))
            outputs["raw_detection_feature_map_indices"] = tf.zeros_like(boxes[..., 0], tf.int32)
        return outputs

    @no_autograph
    def postprocess(
        self, prediction_dict: dict[str, Any], true_image_shapes: tf.Tensor, **params: Any
    ) -> dict[str, tf.Tensor]:
        shapes = _true_shapes(true_image_shapes, prediction_dict)
        predictions, classifier = self._predictions(prediction_dict), self._detector.classifier
        found = self._detector.detect(predictions, shapes)
        outputs = detections.to_dict(found)
        if predictions.detections is not None:
            outputs |= {k: v for k, v in prediction_dict.items() if not isinstance(v, list)}
        if classifier is not None:
            final = final_regions(found, shapes)
            if self._options.detection_features:
                features = classifier.features(predictions.first, final.boxes, Mode())
                outputs["detection_features"] = final.unflatten(features)
            if self._options.detection_crops:
                crops = classifier.pool(predictions.first, final.boxes)
                outputs["cropped_rpn_box_features"] = final.unflatten(crops)
        return outputs

    @no_autograph
    def loss(
        self, prediction_dict: dict[str, Any], true_image_shapes: tf.Tensor, scope: Any = None
    ) -> dict[str, tf.Tensor]:
        shapes = _true_shapes(true_image_shapes, prediction_dict)
        predictions, truth = self._predictions(prediction_dict), groundtruth.from_model(self)
        if self._options.resize_masks and truth.masks is not None:
            truth = truth._replace(masks=self._like_images(truth.masks, predictions.first))
        return self._detector.losses(predictions, shapes, truth, self._mode)

    def _like_images(self, masks: tf.Tensor, first: FirstStage) -> tf.Tensor:
        """Resizes and pads `masks` [B, N, h, w] as the images were, unless they have that size."""
        given, wanted = tf.shape(masks)[2:], first.image_shape[1:3]

        def resized() -> tf.Tensor:
            size = self._detector.resizer.scaled_size(given)
            planes = resize(tf.transpose(masks, [0, 2, 3, 1]), size, "nearest")
            planes = tf.image.pad_to_bounding_box(planes, 0, 0, wanted[0], wanted[1])
            return tf.transpose(planes, [0, 3, 1, 2])

        return tf.cond(tf.reduce_all(given == wanted), lambda: masks, resized)

    def _prediction_dict(self, predictions: RCNNPredictions) -> dict[str, Any]:
        first, second, found, mask_logits = predictions
        self._anchors = Anchors(first.anchors)
        outputs = {
            "rpn_box_predictor_features": first.hidden_maps,
            "rpn_features_to_crop": first.maps,
            "feature_maps": first.maps,
            "image_shape": first.image_shape,
            "anchors": first.anchors,
            "rpn_box_encodings": first.codes,
            "rpn_objectness_predictions_with_background": first.logits,
        }
        if second is None:
            return outputs
        normalized = box_ops.scale(second.proposals.boxes, 1 / first.image_size)
        outputs |= {
            "refined_box_encodings": flatten(second.codes),
            "class_predictions_with_background": flatten(second.logits),
            "box_classifier_features": second.features,
            "num_proposals": second.proposals.count,
            "proposal_boxes": second.proposals.boxes,
            "proposal_boxes_normalized": normalized,
            "final_anchors": normalized,
        }
        if (mask_head := self._detector.mask_head) is not None:
            if mask_logits is None:
                mask_logits = mask_head(second.features, self._mode)
            outputs["mask_predictions"] = tf.transpose(mask_logits, [0, 3, 1, 2])
        return outputs if found is None else outputs | detections.to_dict(found)

    def _predictions(self, prediction_dict: dict[str, Any]) -> RCNNPredictions:
        given = prediction_dict
        first = FirstStage(
            image_shape=given["image_shape"],
            maps=given.get("rpn_features_to_crop", []),
            hidden_maps=given.get("rpn_box_predictor_features", []),
            anchors=given.get("anchors"),
            codes=given.get("rpn_box_encodings"),
            logits=given.get("rpn_objectness_predictions_with_background"),
        )
        if self._detector.classifier is None:
            return RCNNPredictions(first)
        proposals = Regions(given["proposal_boxes"], given["num_proposals"])
        second = SecondStage(
            proposals,
            features=given.get("box_classifier_features"),
            codes=proposals.unflatten(given["refined_box_encodings"]),
            logits=proposals.unflatten(given["class_predictions_with_background"]),
        )
        masks = given.get("mask_predictions")
        return RCNNPredictions(
            first,
            second,
            detections.from_dict(given) if "detection_masks" in given else None,
            None if masks is None else tf.transpose(masks, [0, 2, 3, 1]),
        )


def _true_shapes(true_image_shapes: Any, prediction_dict: dict[str, Any]) -> tf.Tensor:
    """int32 [B, 3]. Scripts pass lists, or None where nothing is padded."""
    if true_image_shapes is None:
        shape = prediction_dict["image_shape"]
        return tf.tile(shape[None, 1:], [shape[0], 1])
    return tf.reshape(tf.cast(true_image_shapes, tf.int32), [-1, 3])


class FasterRCNNKerasFeatureExtractor(abc.ABC):
    """The base class of your own Faster R-CNN feature extractor.

    Set `classification_backbone` to the model that a checkpoint of type `classification` fills.
    """

    def __init__(
        self,
        is_training: bool,
        first_stage_features_stride: int,
        batch_norm_trainable: bool = False,
        weight_decay: float = 0.0,
    ) -> None:
        self._is_training = is_training
        self._first_stage_features_stride = first_stage_features_stride
        self._train_batch_norm = batch_norm_trainable and is_training
        self._weight_decay = weight_decay

    @abc.abstractmethod
    def preprocess(self, resized_inputs: tf.Tensor) -> tf.Tensor:
        """Normalises RGB [B, H, W, 3] in 0..255."""

    @abc.abstractmethod
    def get_proposal_feature_extractor_model(self, name: str) -> Any:
        """A Keras model from [B, H, W, 3] to one map [B, h, w, c], or a list, finest first."""

    @abc.abstractmethod
    def get_box_classifier_feature_extractor_model(self, name: str) -> Any:
        """A Keras model from the pooled crops [n, side, side, c] to features [n, h, w, d]."""


class UsersProposalFeatures(UsersLayer):
    """The first-stage model of a `FasterRCNNKerasFeatureExtractor` as a detector's features."""

    def __init__(self, source: FasterRCNNKerasFeatureExtractor, image_shape: list[int]) -> None:
        super().__init__(source.get_proposal_feature_extractor_model("FirstStageFeatureExtractor"))
        self.source = source
        self.out_channels = [x.shape[-1] for x in self.probe([1, *image_shape])]

    def normalize(self, images: tf.Tensor) -> tf.Tensor:
        return as_written(self.source.preprocess, images)

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        return tf.nest.flatten(super().__call__(images, mode))


class UsersTail(UsersLayer):
    """The second-stage model of a `FasterRCNNKerasFeatureExtractor`."""

    def __init__(self, source: FasterRCNNKerasFeatureExtractor, side: int, channels: int) -> None:
        name = "SecondStageFeatureExtractor"
        super().__init__(source.get_box_classifier_feature_extractor_model(name))
        self.out_channels = self.probe([1, side, side, channels]).shape[-1]
