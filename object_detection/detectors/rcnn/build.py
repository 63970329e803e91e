"""`FasterRcnn` messages to models."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable

import tensorflow as tf

from object_detection.compat.users_code import as_written
from object_detection.config.families.faster_rcnn import EXTRACTORS
from object_detection.core.errors import InputError
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import (
    anchors,
    backbones,
    losses,
    postprocessing,
    styles,
)
from object_detection.detectors.rcnn import extractors
from object_detection.detectors.rcnn.detector import (
    RCNN,
    ProposalNetwork,
    RegionClassifier,
    RegionPooling,
)
from object_detection.detectors.rcnn.legacy import FasterRCNNMetaArch, PublicOptions
from object_detection.detectors.rcnn.loss import ProposalLoss, RegionLoss, Sampler
from object_detection.nn.detector import resize_and_normalize
from object_detection.nn.heads import region_heads
from object_detection.ops.anchors import AnchorGenerator, PixelAnchors
from object_detection.ops.nms import NonMaxSuppression
from object_detection.protos.box_predictor_pb2 import MaskRCNNBoxPredictor
from object_detection.protos.faster_rcnn_pb2 import FasterRcnn

_PLACE = "model.faster_rcnn"
# Any other choice trains with softmax, as existing configs expect.
_CLASS_LOSSES = (
    "weighted_sigmoid",
    "weighted_softmax",
    "weighted_logits_softmax",
    "weighted_sigmoid_focal",
)


def build(config: FasterRcnn, request: Request) -> FasterRCNNMetaArch:
    given, is_training = config.feature_extractor, request.is_training
    if request.users_extractor:
        source = extractors.users_source(request.users_extractor, given, is_training)
        parts = extractors.users_parts(source, request.image_shape)
    else:
        parts = extractors.build(given, request.in_channels)
    detector = RCNN(
        num_classes=config.num_classes,
        resizer=request.resizer,
        extractor=parts.extractor,
        proposer=_proposer(config, parts.extractor.out_channels, bool(request.resizer.static_size)),
        proposal_loss=ProposalLoss(
            Sampler(
                config.first_stage_minibatch_size, config.first_stage_positive_balance_fraction
            ),
            config.first_stage_localization_loss_weight,
            config.first_stage_objectness_loss_weight,
        ),
        mask_weight=config.second_stage_mask_prediction_loss_weight,
    )
    if config.number_of_stages > 1:
        _add_later_stages(detector, config, parts)
    options = PublicOptions(
        config.resize_masks,
        config.return_raw_detections_during_predict,
        config.output_final_box_features,
        config.output_final_box_rpn_features,
    )
    return FasterRCNNMetaArch(detector, is_training, options)


def preprocessor(config: FasterRcnn, request: Request) -> Preprocess:
    given = config.feature_extractor
    normalize: Callable[[tf.Tensor], tf.Tensor]
    if request.users_extractor:
        source = extractors.users_source(request.users_extractor, given, False)
        normalize = functools.partial(as_written, source.preprocess)
    else:
        normalize = backbones.normalization(EXTRACTORS[given.type])
    return functools.partial(resize_and_normalize, request.resizer, normalize)


def _proposer(config: FasterRcnn, maps: list[int], one_size: bool) -> ProposalNetwork:
    generator = _anchors(config, len(maps), one_size)
    head = region_heads.ProposalHead(
        maps,
        generator.per_cell,
        styles.build(config.first_stage_box_predictor_conv_hyperparams),
        depth=config.first_stage_box_predictor_depth,
        kernel_size=config.first_stage_box_predictor_kernel_size,
        dilation=config.first_stage_atrous_rate,
    )
    suppress = NonMaxSuppression(
        config.first_stage_nms_score_threshold,
        config.first_stage_nms_iou_threshold,
        max_per_class=config.first_stage_max_proposals,
        max_total=config.first_stage_max_proposals,
    )
    return ProposalNetwork(head, generator, suppress, config.clip_anchors_to_image)


def _anchors(config: FasterRcnn, maps: int, one_size: bool) -> AnchorGenerator:
    place = f"{_PLACE}.first_stage_anchor_generator"
    generator = anchors.build(config.first_stage_anchor_generator, place, maps, one_size)
    if not isinstance(generator, PixelAnchors) or generator.normalize:
        raise InputError(
            "Faster R-CNN needs anchors in pixels.",
            place=place,
            fix="Use grid_anchor_generator, or set `normalize_coordinates: false`.",
        )
    return dataclasses.replace(generator, offset_needs_even_fit=False)


def _add_later_stages(detector: RCNN, config: FasterRcnn, parts: extractors.Parts) -> None:
    given = config.second_stage_box_predictor.mask_rcnn_box_predictor
    pool = RegionPooling(
        config.initial_crop_size, config.maxpool_kernel_size, config.maxpool_stride
    )
    tail, channels = parts.make_tail(pool.side)
    head = region_heads.BoxHead(
        channels,
        columns=config.num_classes + 1,
        boxes=1 if given.share_box_across_classes else config.num_classes,
        style=styles.build(given.fc_hyperparams),
        dropout=1 - given.dropout_keep_probability if given.use_dropout else None,
    )
    loss = _region_loss(config)
    sampler = Sampler(config.second_stage_batch_size, config.second_stage_balance_fraction)
    postprocessor = postprocessing.build(
        config.second_stage_post_processing, f"{_PLACE}.second_stage_post_processing"
    )
    detector.classifier = RegionClassifier(
        pool,
        tail,
        head,
        sampler if loss.miner is None else None,
        loss,
        dataclasses.replace(postprocessor, relative_to_image=True),
    )
    if config.number_of_stages == 3:
        detector.mask_head = _mask_head(given, channels, config.num_classes)


def _region_loss(config: FasterRcnn) -> RegionLoss:
    class_weight = config.second_stage_classification_loss_weight
    box_weight = config.second_stage_localization_loss_weight
    loss = RegionLoss(box_weight=box_weight, class_weight=class_weight)
    given = config.second_stage_classification_loss
    if any(map(given.HasField, _CLASS_LOSSES)):
        class_loss = losses.build(given, f"{_PLACE}.second_stage_classification_loss")
        loss = dataclasses.replace(loss, class_loss=class_loss)
    if not config.HasField("hard_example_miner"):
        return loss
    miner = losses.miner(config.hard_example_miner, class_weight, box_weight)
    miner = dataclasses.replace(miner, max_negatives_per_positive=None)
    return dataclasses.replace(loss, miner=miner)


def _mask_head(
    config: MaskRCNNBoxPredictor, channels: int, num_classes: int
) -> region_heads.MaskHead:
    depth = config.mask_prediction_conv_depth
    options = region_heads.MaskOptions(
        style=styles.build(config.conv_hyperparams),
        size=(config.mask_height, config.mask_width),
        masks=1 if config.masks_are_class_agnostic else num_classes,
        depth=depth if depth > 0 else region_heads.balanced_depth(channels, num_classes),
        convolutions=config.mask_prediction_num_conv_layers,
        upsample_last=config.convolve_then_upsample_masks,
    )
    return region_heads.MaskHead(channels, options)


BUILDER = Builder(build, preprocessor)
