"""`Ssd` messages to models."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import tensorflow as tf

from object_detection.compat.users_code import UsersFeatures
from object_detection.config.families.ssd import DISTRIBUTION_BINS, EXTRACTORS
from object_detection.config.schema import chosen
from object_detection.core.errors import InputError
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import (
    anchors,
    backbones,
    losses,
    postprocessing,
    styles,
)
from object_detection.detectors.common.targets import AnchorAssigner
from object_detection.detectors.ssd import extractors
from object_detection.detectors.ssd.aligned import AlignedAssigner
from object_detection.detectors.ssd.detector import SSD
from object_detection.detectors.ssd.legacy import SSDMetaArch
from object_detection.detectors.ssd.loss import ExpectedNegatives, SSDLoss
from object_detection.detectors.ssd.masks import MaskOptions, PrototypeHead
from object_detection.nn.extractor import Features
from object_detection.nn.heads.anchor_heads import (
    AnchorHead,
    HeadOptions,
    PerLevelHead,
    SharedHead,
    TowerOptions,
)
from object_detection.ops import boxes, coders, matching
from object_detection.protos.losses_pb2 import Loss
from object_detection.protos.ssd_pb2 import Ssd

_PLACE = "model.ssd"


def build(config: Ssd, request: Request) -> SSDMetaArch:
    if config.add_background_class and config.explicit_background_class:
        raise InputError(
            "add_background_class and explicit_background_class are both true.",
            place=_PLACE,
            fix="Set `add_background_class: false`.",
        )
    resizer = request.resizer
    extractor: Features
    if request.users_extractor:
        arguments = extractors.users_arguments(config, request.is_training)
        own = request.users_extractor(**arguments)
        extractor = UsersFeatures(own, request.image_shape, frozen=own._freeze_batchnorm)
    else:
        extractor = extractors.build(config, request.in_channels)
    maps = extractor.out_channels
    generator = anchors.build(
        config.anchor_generator, f"{_PLACE}.anchor_generator", len(maps), bool(resizer.static_size)
    )
    coder = _coder(config)
    head = _head(config, maps, generator.per_cell, coder)
    detector = SSD(
        num_classes=config.num_classes,
        resizer=resizer,
        extractor=extractor,
        head=head,
        anchors=generator,
        coder=coder,
        assigner=_assigner(config, coder),
        loss=_loss(config),
        postprocessor=postprocessing.build(config.post_processing, f"{_PLACE}.post_processing"),
        has_background=config.add_background_class or config.explicit_background_class,
        mask_head=_mask_head(config, maps, generator.per_cell, head.options),
    )
    return SSDMetaArch(detector, request.is_training)


def preprocessor(config: Ssd, request: Request) -> Preprocess:
    if request.users_extractor:
        return build(config, request)._detector.preprocess
    normalize = backbones.normalization(EXTRACTORS[config.feature_extractor.type])
    return lambda images: request.resizer(normalize(images))


def _head(config: Ssd, maps: list[int], per_cell: list[int], coder: coders.BoxCoder) -> AnchorHead:
    place = f"{_PLACE}.box_predictor"
    kind, given = chosen(config.box_predictor, place)
    known = ("convolutional_box_predictor", "weight_shared_convolutional_box_predictor")
    if kind not in known:
        raise InputError(f"SSD cannot use {kind}.", place=place, fix=f"Use {' or '.join(known)}.")
    code_size = 4 if isinstance(coder, coders.DistributionCoder) else coder.code_size
    if given.box_code_size != code_size:
        raise InputError(
            f"The box coder makes codes of {code_size} numbers, not {given.box_code_size}.",
            place=f"{place}.{kind}.box_code_size",
            fix=f"Set it to {code_size}.",
        )
    limits = given.box_encodings_clip_range
    options = HeadOptions(
        style=styles.build(given.conv_hyperparams, config.freeze_batchnorm),
        class_columns=config.num_classes + config.add_background_class,
        code_size=coder.code_size,
        kernel_size=given.kernel_size,
        hidden_layers=given.num_layers_before_predictor,
        depthwise=given.use_depthwise,
        dropout=1 - given.dropout_keep_probability if given.use_dropout else None,
        class_bias=given.class_prediction_bias_init,
        code_range=(limits.min, limits.max) if given.HasField("box_encodings_clip_range") else None,
    )
    if kind == "convolutional_box_predictor":
        depths = (given.min_depth, given.max_depth)
        return PerLevelHead("BoxPredictor", maps, per_cell, options, depths)
    if len(set(per_cell)) > 1:
        raise InputError(
            f"Shared weights need as many anchors on every feature map, but there are {per_cell}.",
            place=f"{place}.{kind}",
            fix="Set `reduce_boxes_in_lowest_layer: false`, or use convolutional_box_predictor.",
        )
    if options.hidden_layers and given.depth < 1:
        raise InputError("`depth` is not set.", place=f"{place}.{kind}", fix="Add `depth: 256`.")
    tower = TowerOptions(
        given.depth,
        given.share_prediction_tower,
        given.apply_conv_hyperparams_to_heads,
        given.apply_conv_hyperparams_pointwise,
    )
    squash = tf.sigmoid if given.score_converter == given.SIGMOID else None
    name = "WeightSharedConvolutionalBoxPredictor"
    return SharedHead(name, maps, per_cell[0], options, tower, squash)


def _mask_head(
    config: Ssd, maps: list[int], per_cell: list[int], head: HeadOptions
) -> PrototypeHead | None:
    if not config.HasField("prototype_masks"):
        return None
    if len(set(maps)) > 1 or len(set(per_cell)) > 1:
        raise InputError(
            f"The feature maps must be alike, but have {maps} channels and {per_cell} anchors.",
            place=f"{_PLACE}.prototype_masks",
            fix="Use an extractor with a pyramid, and multiscale_anchor_generator.",
        )
    given = config.prototype_masks
    options = MaskOptions(head.style, given.depth, given.mask_size, given.mask_weight)
    return PrototypeHead(maps[0], len(maps), per_cell[0], options)


def _assigner(config: Ssd, coder: coders.BoxCoder) -> AnchorAssigner | AlignedAssigner:
    if config.matcher.HasField("task_aligned_matcher"):
        return _aligned_assigner(config, coder)
    has_background = config.add_background_class or config.explicit_background_class
    return AnchorAssigner(
        _similarity(config),
        _matcher(config),
        coder,
        adds_background=config.add_background_class,
        marks_background=has_background and not config.encode_background_as_zeros,
        negative_weight=config.negative_class_weight,
        implicit_weight=config.implicit_example_weight
        if config.use_confidences_as_targets
        else None,
    )


def _coder(config: Ssd) -> coders.BoxCoder:
    kind, given = chosen(config.box_coder, f"{_PLACE}.box_coder")
    if kind == "mean_stddev_box_coder":
        return coders.CornerCoder(given.stddev)
    if kind == "distance_box_coder":
        return coders.DistanceCoder(given.distance_scale)
    if kind == "distribution_box_coder":
        return coders.DistributionCoder(DISTRIBUTION_BINS)
    center_scale = (given.y_scale, given.x_scale)
    if kind == "square_box_coder":
        return coders.SquareCoder(center_scale, given.length_scale)
    size_scale = (given.height_scale, given.width_scale)
    if kind == "keypoint_box_coder":
        return coders.KeypointCoder(center_scale, size_scale, given.num_keypoints)
    return coders.CenterSizeCoder(center_scale, size_scale)


def _matcher(config: Ssd) -> matching.Matcher:
    kind, given = chosen(config.matcher, f"{_PLACE}.matcher")
    if kind == "bipartite_matcher":
        return matching.greedy_bipartite_match
    high, low = given.matched_threshold, given.unmatched_threshold
    if given.ignore_thresholds:
        high = low = -math.inf
    if low == high and not given.negatives_lower_than_unmatched:
        raise InputError(
            f"unmatched_threshold ({low:g}) does not lie below matched_threshold ({high:g}).",
            place=f"{_PLACE}.matcher.{kind}",
            fix="Lower unmatched_threshold.",
        )
    return matching.ArgMaxMatcher(
        high, low, given.negatives_lower_than_unmatched, given.force_match_for_each_row
    )


def _similarity(config: Ssd) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
    kind, given = chosen(config.similarity_calculator, f"{_PLACE}.similarity_calculator")
    if kind == "thresholded_iou_similarity":
        return functools.partial(boxes.pairwise_thresholded_iou, threshold=given.iou_threshold)
    return {
        "iou_similarity": boxes.pairwise_iou,
        "ioa_similarity": boxes.pairwise_ioa,
        "neg_sq_dist_similarity": boxes.pairwise_negative_squared_distance,
    }[kind]


def _aligned_assigner(config: Ssd, coder: coders.BoxCoder) -> AlignedAssigner:
    class_loss = config.loss.classification_loss.WhichOneof("classification_loss") or ""
    needs = {
        "`add_background_class: false`": not config.add_background_class,
        "`explicit_background_class: false`": not config.explicit_background_class,
        "`use_confidences_as_targets: false`": not config.use_confidences_as_targets,
        "`iou_similarity`": config.similarity_calculator.HasField("iou_similarity"),
        "a sigmoid class loss, such as `quality_focal`": "softmax" not in class_loss,
        "a box coder without keypoints": not config.box_coder.HasField("keypoint_box_coder"),
    }
    if unmet := [need for need, holds in needs.items() if not holds]:
        raise InputError(
            "Other settings of the model do not go with it.",
            place=f"{_PLACE}.matcher.task_aligned_matcher",
            fix=f"Use {' and '.join(unmet)}.",
        )
    given = config.matcher.task_aligned_matcher
    return AlignedAssigner(
        coder,
        given.anchors_per_object,
        given.score_power,
        given.iou_power,
        config.negative_class_weight,
    )


def _loss(config: Ssd) -> SSDLoss:
    given, place = config.loss, f"{_PLACE}.loss"
    miner = expected = fraction = None
    has_bins = config.box_coder.HasField("distribution_box_coder")
    if given.localization_loss.HasField("decoded_iou") and config.box_coder.HasField(
        "keypoint_box_coder"
    ):
        raise InputError(
            "decoded_iou would leave the keypoints untrained.",
            place=f"{place}.localization_loss",
            fix="Use weighted_smooth_l1.",
        )
    if given.HasField("hard_example_miner"):
        miner = losses.miner(
            given.hard_example_miner, given.classification_weight, given.localization_weight
        )
    if given.HasField("random_example_sampler"):
        fraction = given.random_example_sampler.positive_sample_fraction
    if given.expected_loss_weights != Loss.NONE:
        expected = ExpectedNegatives(
            given.desired_negative_sampling_ratio,
            given.min_num_negative_samples,
            spread=given.expected_loss_weights == Loss.REWEIGHTING_UNMATCHED_ANCHORS,
        )
    return SSDLoss(
        box_loss=losses.for_anchors(given.localization_loss, f"{place}.localization_loss"),
        class_loss=losses.build(given.classification_loss, f"{place}.classification_loss"),
        box_weight=given.localization_weight,
        class_weight=given.classification_weight,
        distribution_weight=given.distribution_weight if has_bins else None,
        per_match=config.normalize_loss_by_num_matches,
        per_code=config.normalize_loc_loss_by_codesize,
        miner=miner,
        positive_fraction=fraction,
        expected_negatives=expected,
        sparse_targets=config.encode_background_as_zeros,
    )


BUILDER = Builder(build, preprocessor)
