"""`Toy` messages to models."""

from __future__ import annotations

import functools

from object_detection.config.families.toy import FAMILY
from object_detection.detectors.toy.detector import Toy, ToyPredictions

from object_detection.checkpoints.layouts.parts import all_stages
from object_detection.checkpoints.layouts.tree import Layout
from object_detection.compat.family_model import NamedTupleModel
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import backbones, postprocessing
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.detector import resize_and_normalize
from object_detection.nn.extractor import Extractor, NoNeck
from object_detection.nn.layers import Conv
from object_detection.nn.style import Style
from object_detection.protos import toy_pb2


def build(config: toy_pb2.Toy, request: Request) -> NamedTupleModel[ToyPredictions]:
    given = config.feature_extractor
    kind = FAMILY.extractors[given.type]
    options = Options(
        in_channels=request.in_channels, multiplier=given.depth_multiplier, norm_momentum=0.9
    )
    backbone = backbones.build(kind, levels=[3], options=options)
    (channels,) = backbone.out_channels
    detector = Toy(
        num_classes=config.num_classes,
        resizer=request.resizer,
        extractor=Extractor(backbones.normalization(kind), backbone, NoNeck([channels])),
        head=Conv("ToyHead", channels, 4 + config.num_classes, 1, Style(), bias_init=-2.0),
        postprocessor=postprocessing.build(config.post_processing, "model.toy.post_processing"),
    )
    # The keys of its checkpoints. Once users have stored any, they must not change.
    layout: Layout = {
        "_feature_extractor": {"classification_backbone": all_stages(backbone)},
        "_toy_head": detector.head,
    }
    return NamedTupleModel(detector, layout, request.is_training, ToyPredictions)


def preprocessor(config: toy_pb2.Toy, request: Request) -> Preprocess:
    normalize = backbones.normalization(FAMILY.extractors[config.feature_extractor.type])
    return functools.partial(resize_and_normalize, request.resizer, normalize)


BUILDER = Builder(build, preprocessor)
