"""Faster R-CNN under its old names: the `DetectionModel`, its dict keys and its checkpoint keys."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import tensorflow as tf

from object_detection.checkpoints.layouts import parts
from object_detection.checkpoints.layouts.tree import Layout, functional, sequence
from object_detection.compat import detections, groundtruth
from object_detection.compat.family_model import FamilyModel, no_autograph
from object_detection.compat.users_code import UsersFeatures
from object_detection.core.detector import Mode
from object_detection.core.model import PredictionDict
from object_detection.core.types import GroundTruth
from object_detection.detectors.common.legacy import Anchors, HasAnchors, per_level_head
from object_detection.detectors.rcnn.detector import RCNN, final_regions, relative_to_image
from object_detection.detectors.rcnn.types import (
    FirstStage,
    RCNNPredictions,
    Regions,
    SecondStage,
    flatten,
)
from object_detection.nn.blocks import Sequential
from object_detection.nn.extractor import Extractor, Features
from object_detection.nn.heads.region_heads import BoxHead, MaskHead
from object_detection.nn.layers import Layer
from object_detection.nn.necks.fpn import FeaturePyramid
from object_detection.ops import boxes as box_ops
from object_detection.ops.resize import resize

FIRST_FEATURES = "_feature_extractor_for_proposal_features"
SECOND_FEATURES = "_feature_extractor_for_box_classifier_features"


@dataclasses.dataclass(frozen=True)
class PublicOptions:
    """The settings that only the `DetectionModel` methods act on."""

    resize_masks: bool = True
    raw_boxes_in_predict: bool = False
    detection_features: bool = False
    detection_crops: bool = False


class FasterRCNNMetaArch(HasAnchors, FamilyModel[RCNNPredictions]):
    """What `model_builder.build` returns for Faster R-CNN and Mask R-CNN."""

    _EXTRACTOR_ATTRIBUTES = (FIRST_FEATURES, SECOND_FEATURES)
    _EXTRACTOR_LAYERS = (FIRST_FEATURES, SECOND_FEATURES, "_feature_extractor")
    _detector: RCNN

    def __init__(self, detector: RCNN, is_training: bool, options: PublicOptions) -> None:
        super().__init__(detector, _layout(detector), is_training)
        self._options = options
        if isinstance(detector.extractor, UsersFeatures):
            # Untracked, as its layers are in the checkpoint already.
            object.__setattr__(self, "_feature_extractor", detector.extractor.source)

    def _groundtruth_for_predict(self) -> GroundTruth | None:
        given = self._is_training and self.groundtruth_has_field("boxes")
        return groundtruth.from_model(self) if given else None

    @no_autograph
    def predict(
        self, preprocessed_inputs: tf.Tensor, true_image_shapes: tf.Tensor, **side_inputs: tf.Tensor
    ) -> PredictionDict:
        outputs = super().predict(preprocessed_inputs, true_image_shapes)
        second = self._predictions(outputs).second
        if self._options.raw_boxes_in_predict and second is not None:
            shapes, boxes = self._true_shapes(true_image_shapes, outputs), second.boxes
            rows = relative_to_image(tf.reshape(boxes, [tf.shape(boxes)[0], -1, 4]), shapes)
            outputs.setdefault("raw_detection_boxes", tf.reshape(rows, tf.shape(boxes)))
            outputs["raw_detection_feature_map_indices"] = tf.zeros_like(boxes[..., 0], tf.int32)
        return outputs

    @no_autograph
    def postprocess(
        self, prediction_dict: PredictionDict, true_image_shapes: tf.Tensor, **params: object
    ) -> dict[str, tf.Tensor]:
        shapes = self._true_shapes(true_image_shapes, prediction_dict)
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

    def _groundtruth_for_loss(self, predictions: RCNNPredictions) -> GroundTruth:
        truth = groundtruth.from_model(self)
        if self._options.resize_masks and truth.masks is not None:
            return truth._replace(masks=self._like_images(truth.masks, predictions.first))
        return truth

    def _like_images(self, masks: tf.Tensor, first: FirstStage) -> tf.Tensor:
        """Resizes and pads `masks` [B, N, h, w] as the images were, unless they have that size."""
        given, wanted = tf.shape(masks)[2:], first.image_shape[1:3]

        def resized() -> tf.Tensor:
            size = self._detector.resizer.scaled_size(given)
            planes = resize(tf.transpose(masks, [0, 2, 3, 1]), size, "nearest")
            planes = tf.image.pad_to_bounding_box(planes, 0, 0, wanted[0], wanted[1])
            return tf.transpose(planes, [0, 3, 1, 2])

        return tf.cond(tf.reduce_all(given == wanted), lambda: masks, resized)

    def _prediction_dict(self, predictions: RCNNPredictions) -> PredictionDict:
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

    def _predictions(self, prediction_dict: PredictionDict) -> RCNNPredictions:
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


def _layout(detector: RCNN) -> Layout:
    head, classifier = detector.proposer.head, detector.classifier
    layout = _features(detector.extractor, classifier.tail if classifier else None) | {
        "_first_stage_box_predictor_first_conv": functional(head.hidden.layers()),
        "_first_stage_box_predictor": per_level_head(head.outputs),
    }
    if classifier is not None:
        layout["_mask_rcnn_box_predictor"] = _predictor(classifier.head, detector.mask_head)
    return {name: part for name, part in layout.items() if part is not None}


def _features(extractor: Features, tail: Callable[[tf.Tensor, Mode], tf.Tensor] | None) -> Layout:
    """`_feature_extractor` gives second paths only, by which a classifier's checkpoint restores."""
    if not isinstance(extractor, Extractor):
        return {FIRST_FEATURES: extractor, SECOND_FEATURES: tail}
    later = [] if tail is None else Sequential([tail]).checkpoint_order()
    if isinstance(extractor.neck, FeaturePyramid):
        backbone = parts.all_stages(extractor.backbone)
        pyramid = parts.feature_pyramid(extractor.neck)
        first = {name.removeprefix("_"): part for name, part in pyramid.items()}
        first["classification_backbone"] = backbone
    else:
        trunk = extractor.backbone.checkpoint_order()
        backbone, first = functional(trunk + later), functional(trunk)
    return {
        FIRST_FEATURES: first,
        SECOND_FEATURES: tail and functional(later),
        "_feature_extractor": {"classification_backbone": backbone},
    }


def _predictor(head: BoxHead, mask_head: MaskHead | None) -> Layout:
    layout: Layout = {
        "_box_prediction_head": {"_box_encoder_layers": _dense(head.box_branch)},
        "_class_prediction_head": {"_class_predictor_layers": _dense(head.class_branch)},
    }
    if mask_head is not None:
        layers = sequence(mask_head.blocks)
        if mask_head.options.upsample_last:
            layers.insert(-6, None)  # The upsampling, before the last two blocks.
        layout["_third_stage_heads"] = {"mask_predictions": {"_mask_predictor_layers": layers}}
    return layout


def _dense(branch: Sequential) -> list[Layer | None]:
    """Flattening takes the first position, and dropout the next."""
    return [None] * len(branch.steps) + sequence(branch.steps[-1:])
