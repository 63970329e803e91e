"""Box coder, matcher and similarity messages to the objects that assign targets."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import tensorflow as tf

from object_detection.config.schema import chosen
from object_detection.core.errors import InputError
from object_detection.ops import boxes, coders, matching
from object_detection.protos.box_coder_pb2 import BoxCoder
from object_detection.protos.matcher_pb2 import Matcher
from object_detection.protos.region_similarity_calculator_pb2 import RegionSimilarityCalculator


def coder(config: BoxCoder, place: str) -> coders.BoxCoder:
    kind, given = chosen(config, place)
    if kind == "mean_stddev_box_coder":
        return coders.CornerCoder(given.stddev)
    if kind == "distance_box_coder":
        return coders.DistanceCoder(given.distance_scale)
    center_scale = (given.y_scale, given.x_scale)
    if kind == "square_box_coder":
        return coders.SquareCoder(center_scale, given.length_scale)
    size_scale = (given.height_scale, given.width_scale)
    if kind == "keypoint_box_coder":
        return coders.KeypointCoder(center_scale, size_scale, given.num_keypoints)
    return coders.CenterSizeCoder(center_scale, size_scale)


def matcher(config: Matcher, place: str) -> matching.Matcher:
    kind, given = chosen(config, place)
    if kind == "bipartite_matcher":
        return matching.greedy_bipartite_match
    high, low = given.matched_threshold, given.unmatched_threshold
    if given.ignore_thresholds:
        high = low = -math.inf
    if low == high and not given.negatives_lower_than_unmatched:
        raise InputError(
            f"unmatched_threshold ({low:g}) does not lie below matched_threshold ({high:g}).",
            place=f"{place}.{kind}",
            fix="Lower unmatched_threshold.",
        )
    return matching.ArgMaxMatcher(
        high, low, given.negatives_lower_than_unmatched, given.force_match_for_each_row
    )


def similarity(
    config: RegionSimilarityCalculator, place: str
) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
    kind, given = chosen(config, place)
    if kind == "thresholded_iou_similarity":
        return functools.partial(boxes.pairwise_thresholded_iou, threshold=given.iou_threshold)
    return {
        "iou_similarity": boxes.pairwise_iou,
        "ioa_similarity": boxes.pairwise_ioa,
        "neg_sq_dist_similarity": boxes.pairwise_negative_squared_distance,
    }[kind]
