"""`Detr` messages to models."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable

import tensorflow as tf

from object_detection.config.backbones import TOP_LEVEL
from object_detection.config.families.detr import EXTRACTORS
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import backbones
from object_detection.detectors.detr import class_losses
from object_detection.detectors.detr.d_fine import DFineTransformer, QualitySizes
from object_detection.detectors.detr.denoising import Denoising
from object_detection.detectors.detr.detector import Detr
from object_detection.detectors.detr.distributions import DistributionLoss, EdgeBins
from object_detection.detectors.detr.layout import DetrMetaArch
from object_detection.detectors.detr.loss import SetLoss
from object_detection.detectors.detr.matching import FocalCost, SetMatcher
from object_detection.detectors.detr.network import NECK, Transformer
from object_detection.detectors.detr.original import OriginalTransformer
from object_detection.detectors.detr.rf_detr import RfDetrTransformer
from object_detection.nn import attention, style
from object_detection.nn.backbones import dinov2, hgnet, timm_resnet
from object_detection.nn.backbones.backbone import Backbone, Options
from object_detection.nn.extractor import Extractor, Standardize
from object_detection.nn.layers import BatchNorm, found_in
from object_detection.nn.necks.hybrid_encoder import FusionSizes, HybridEncoder
from object_detection.nn.necks.projectors import ChainProjector, Projection
from object_detection.nn.transformer import Stack
from object_detection.protos import detr_pb2 as pb

_Parts = tuple[Extractor, Transformer, SetLoss]

_ACTIVATIONS = {
    pb.TransformerLayers.RELU: tf.nn.relu,
    pb.TransformerLayers.GELU: attention.gelu,
    pb.TransformerLayers.SWISH: style.swish,
}
_NORM_MOMENTUM = 0.9


def build(config: pb.Detr, request: Request) -> DetrMetaArch:
    make = {"original": _original, "d_fine": _d_fine, "rf_detr": _rf_detr}
    extractor, transformer, loss = make[config.WhichOneof("architecture") or ""](config, request)
    detector = Detr(
        num_classes=config.num_classes,
        resizer=request.resizer,
        extractor=extractor,
        transformer=transformer,
        loss=loss,
        scores_every_layer=config.loss.every_layer,
        max_detections=config.max_detections,
    )
    return DetrMetaArch(detector, request.is_training)


def preprocessor(config: pb.Detr, request: Request) -> Preprocess:
    return functools.partial(request.resizer, before_padding=_normalization(config))


def _original(config: pb.Detr, request: Request) -> _Parts:
    own, backbone = config.original, _backbone(config, request, [TOP_LEVEL])
    neck = Projection(NECK, backbone.out_channels[-1], config.hidden_size)
    transformer = OriginalTransformer(
        num_classes=config.num_classes,
        num_queries=config.num_queries,
        encoder=_stack(own.encoder, config.hidden_size),
        decoder=_stack(config.decoder, config.hidden_size),
        norm_between_layers=own.norm_between_layers,
    )
    loss = _loss(config.loss, class_losses.Softmax(own.no_object_weight), focal=None)
    return Extractor(_normalization(config), backbone, neck, _window(config)), transformer, loss


def _d_fine(config: pb.Detr, request: Request) -> _Parts:
    own = config.d_fine
    backbone = _backbone(config, request, range(TOP_LEVEL + 1)[-len(own.sampling_points) :])
    neck = HybridEncoder(
        NECK,
        backbone.out_channels,
        config.hidden_size,
        _stack(own.encoder, own.encoder_size),
        FusionSizes(own.fusion_size, own.fusion_blocks),
    )
    bins = EdgeBins(own.num_bins, own.bin_scale, own.bin_reach)
    denoising = Denoising(own.denoising_queries, own.label_noise, own.box_noise)
    transformer = DFineTransformer(
        num_classes=config.num_classes,
        num_queries=config.num_queries,
        decoder=_stack(config.decoder, config.hidden_size),
        points=list(own.sampling_points),
        reach=own.offset_scale,
        bins=bins,
        quality=QualitySizes(own.quality_chances, own.quality_size, own.quality_layers),
        denoising=denoising if denoising.count else None,
    )
    loss = dataclasses.replace(
        _loss(
            config.loss,
            class_losses.Varifocal(own.focal_alpha, own.focal_gamma),
            FocalCost(own.matching_alpha, own.matching_gamma),
        ),
        distributions=DistributionLoss(bins, own.distribution_weight, own.distillation_weight),
        clips_boxes=True,
    )
    return Extractor(_normalization(config), backbone, neck, 2**TOP_LEVEL), transformer, loss


def _rf_detr(config: pb.Detr, request: Request) -> _Parts:
    own, backbone = config.rf_detr, _backbone(config, request, [TOP_LEVEL - 1])
    neck = ChainProjector(
        NECK,
        sum(backbone.out_channels),
        config.hidden_size,
        own.projector_size,
        own.projector_blocks,
        own.projector_epsilon,
    )
    transformer = RfDetrTransformer(
        num_classes=config.num_classes,
        num_queries=config.num_queries,
        groups=own.query_groups,
        decoder=_stack(config.decoder, config.hidden_size),
        sampling_heads=own.sampling_heads,
        points=own.sampling_points,
    )
    loss = _loss(config.loss, class_losses.IouAware(own.focal_alpha), FocalCost())
    return Extractor(_normalization(config), backbone, neck, _window(config)), transformer, loss


def _stack(config: pb.TransformerLayers, channels: int) -> Stack:
    return Stack(
        channels=channels,
        depth=config.num_layers,
        heads=config.num_heads,
        feedforward=config.feedforward_size,
        activation=_ACTIVATIONS[config.activation],
        dropout=config.dropout,
        attention_dropout=config.attention_dropout,
        activation_dropout=config.activation_dropout,
    )


def _loss(config: pb.DetrLoss, classes: class_losses.ClassLoss, focal: FocalCost | None) -> SetLoss:
    matcher = SetMatcher(config.class_cost, config.l1_cost, config.giou_cost, focal)
    weights = config.classification_weight, config.l1_weight, config.giou_weight
    return SetLoss(matcher, classes, *weights)


def _normalization(config: pb.Detr) -> Standardize:
    given = config.feature_extractor
    usual = backbones.normalization(EXTRACTORS[given.type])
    means, stds = tuple(given.channel_means), tuple(given.channel_stds)
    return dataclasses.replace(usual, mean=means or usual.mean, std=stds or usual.std)


def _window(config: pb.Detr) -> int:
    """The pixels that the backbone's input must be a multiple of."""
    given = config.feature_extractor
    return given.dinov2.patch_size * given.dinov2.num_windows if given.HasField("dinov2") else 1


def _backbone(config: pb.Detr, request: Request, levels: Iterable[int]) -> Backbone:
    given = config.feature_extractor
    kind = EXTRACTORS[given.type]
    options = Options(
        variant=kind.backbone.variant,
        in_channels=request.in_channels,
        multiplier=given.depth_multiplier,
        regularized=False,  # Transformers decay their weights in the optimizer.
        frozen_norm=given.freeze_batchnorm,
        norm_momentum=_NORM_MOMENTUM,
    )
    backbone: Backbone
    if given.HasField("dinov2"):
        backbone = dinov2.DINOv2(options, _dinov2_settings(given.dinov2))
        backbone.output_stages(f"block_{layer}" for layer in given.dinov2.output_layers)
    elif given.HasField("resnet"):
        backbone = timm_resnet.TimmResNet(options, _resnet_sizes(given.resnet))
        backbone.output_stages(f"conv{level}" for level in levels)
    elif given.HasField("hgnet"):
        backbone = hgnet.HGNetV2(options, _hgnet_sizes(given.hgnet))
        backbone.output_levels(levels)
    else:
        backbone = backbones.build(kind, levels, options)
    for norm in found_in([backbone], BatchNorm):
        norm.trainable = not given.freeze_batchnorm
    return backbone


def _resnet_sizes(given: pb.ResNetSizes) -> timm_resnet.Sizes:
    return timm_resnet.Sizes(
        blocks=tuple(given.stage_blocks),
        channels=tuple(given.stage_channels),
        bottlenecks=given.bottlenecks,
        stem=given.stem_channels,
        dilated=given.dilated,
    )


def _hgnet_sizes(given: pb.HgNetSizes) -> hgnet.Sizes:
    return hgnet.Sizes(
        stem=tuple(given.stem_channels),
        inner_channels=tuple(given.stage_inner_channels),
        channels=tuple(given.stage_channels),
        blocks=tuple(given.stage_blocks),
        layers=tuple(given.stage_layers),
        affine=given.affine_activations,
    )


def _dinov2_settings(given: pb.Dinov2Sizes) -> dinov2.Settings:
    return dinov2.Settings(
        channels=given.hidden_size,
        heads=given.num_heads,
        blocks=given.num_layers,
        mlp_ratio=given.mlp_ratio,
        patch=given.patch_size,
        positions=max(given.image_size // given.patch_size, 1),
        antialias=True,
        windows=given.num_windows,
        # Layers count from 1 and blocks from 0, so these are the blocks after the outputs.
        global_blocks=tuple(given.output_layers),
        drop_path=given.drop_path,
    )


BUILDER = Builder(build, preprocessor)
