"""The network and the loss in a config.json of `transformers`."""

from __future__ import annotations

import contextlib
import os

import safetensors

from object_detection.config.families.detr import hub_backbones
from object_detection.config.families.detr.hub_settings import Settings
from object_detection.protos import detr_pb2 as pb

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "silu": "SWISH", "swish": "SWISH"}
_SWISH = {"silu": True, "swish": True}


def original(config: Settings) -> pb.Detr:
    config.require(num_channels=3, position_embedding_type="sine")
    # For random weights, for masks, or read by nothing.
    config.ignore(
        """init_std init_xavier_std mask_loss_coefficient dice_loss_coefficient encoder_layerdrop
        decoder_layerdrop classifier_dropout max_position_embeddings scale_embedding
        num_hidden_layers"""
    )

    def layers(stack: str) -> pb.TransformerLayers:
        return pb.TransformerLayers(
            num_layers=config.get(f"{stack}_layers", 6),
            num_heads=config.get(f"{stack}_attention_heads", 8),
            feedforward_size=config.get(f"{stack}_ffn_dim", 2048),
            activation=config.choice("activation_function", "relu", _ACTIVATIONS),
            dropout=config.get("dropout", 0.1),
            attention_dropout=config.get("attention_dropout", 0.0),
            activation_dropout=config.get("activation_dropout", 0.0),
        )

    loss = _loss(config, class_cost=1.0, every_layer=False)
    return pb.Detr(
        feature_extractor=hub_backbones.resnet(config),
        hidden_size=config.get("d_model", 256),
        num_queries=config.get("num_queries", 100),
        decoder=layers("decoder"),
        original=pb.OriginalDetr(
            encoder=layers("encoder"),
            norm_between_layers=loss.every_layer,
            no_object_weight=config.get("eos_coefficient", 0.1),
        ),
        loss=loss,
    )


def _loss(config: Settings, class_cost: float, every_layer: bool) -> pb.DetrLoss:
    return pb.DetrLoss(
        class_cost=config.get("class_cost", class_cost),
        l1_cost=config.get("bbox_cost", 5.0),
        giou_cost=config.get("giou_cost", 2.0),
        l1_weight=config.get("bbox_loss_coefficient", 5.0),
        giou_weight=config.get("giou_loss_coefficient", 2.0),
        every_layer=config.get("auxiliary_loss", every_layer),
    )


def d_fine(config: Settings) -> pb.Detr:
    levels, layers = config.get("num_feature_levels", 3), config.get("decoder_layers", 6)
    channels = config.get("encoder_hidden_dim", 256)
    if not 0 < levels <= 4:
        raise config.refusal("num_feature_levels", "from 1 to 4")
    if config.get("eval_idx", -1) not in (-1, layers - 1):
        raise config.refusal("eval_idx", "-1")
    if config.numbers("encode_proj_layers", [2]) != [levels - 1]:
        raise config.refusal("encode_proj_layers", f"[{levels - 1}]")
    config.choice("activation_function", "silu", _SWISH)
    config.require(
        decoder_in_channels=[channels] * levels,
        decoder_method="default",
        eval_size=None,
        learn_initial_query=False,
        normalize_before=False,
        use_focal_loss=True,
        positional_encoding_temperature=10000,
        layer_norm_eps=1e-5,
        batch_norm_eps=1e-5,
    )
    # For random weights, implied by other settings, or read by nothing.
    config.ignore(
        """initializer_range initializer_bias_prior_prob encoder_in_channels feat_strides head_dim
        anchor_image_size layer_scale with_box_refine eos_coefficient activation_dropout
        disable_custom_kernels"""
    )
    dropout = config.get("dropout", 0.0)
    own = pb.DFine(
        sampling_points=config.numbers("decoder_n_points", [4] * levels, levels),
        offset_scale=config.get("decoder_offset_scale", 0.5),
        encoder_size=channels,
        encoder=pb.TransformerLayers(
            num_layers=config.get("encoder_layers", 1),
            num_heads=config.get("encoder_attention_heads", 8),
            feedforward_size=config.get("encoder_ffn_dim", 1024),
            activation=config.choice("encoder_activation_function", "gelu", _ACTIVATIONS),
            dropout=dropout,
            attention_dropout=dropout,
        ),
        fusion_size=int(config.get("hidden_expansion", 1.0) * channels // 2),
        fusion_blocks=round(3 * config.get("depth_mult", 1.0)),
        num_bins=config.get("max_num_bins", 32),
        bin_scale=_stored(config, "reg_scale", 4.0),
        bin_reach=_stored(config, "up", 0.5),
        quality_chances=config.get("top_prob_values", 4),
        quality_size=config.get("lqe_hidden_dim", 64),
        quality_layers=config.get("lqe_layers", 2),
        denoising_queries=config.get("num_denoising", 100),
        label_noise=config.get("label_noise_ratio", 0.5),
        box_noise=config.get("box_noise_scale", 1.0),
        distribution_weight=config.get("weight_loss_fgl", 0.15),
        distillation_weight=config.get("weight_loss_ddf", 1.5),
        focal_alpha=config.get("focal_loss_alpha", 0.75),
        focal_gamma=config.get("focal_loss_gamma", 2.0),
        matching_alpha=config.get("matcher_alpha", 0.25),
        matching_gamma=config.get("matcher_gamma", 2.0),
    )
    return pb.Detr(
        feature_extractor=hub_backbones.hgnet(config, levels),
        hidden_size=config.get("d_model", 256),
        num_queries=config.get("num_queries", 300),
        decoder=pb.TransformerLayers(
            num_layers=layers,
            num_heads=config.get("decoder_attention_heads", 8),
            feedforward_size=config.get("decoder_ffn_dim", 1024),
            activation=config.choice("decoder_activation_function", "relu", _ACTIVATIONS),
            dropout=dropout,
            attention_dropout=config.get("attention_dropout", 0.0),
        ),
        d_fine=own,
        loss=pb.DetrLoss(
            class_cost=config.get("matcher_class_cost", 2.0),
            l1_cost=config.get("matcher_bbox_cost", 5.0),
            giou_cost=config.get("matcher_giou_cost", 2.0),
            classification_weight=config.get("weight_loss_vfl", 1.0),
            l1_weight=config.get("weight_loss_bbox", 5.0),
            giou_weight=config.get("weight_loss_giou", 2.0),
            every_layer=config.get("auxiliary_loss", True),
        ),
    )


def _stored(config: Settings, key: str, default: float) -> float:
    """A constant that is also among the weights. The network obeys that one."""
    stated = config.get(key, default)
    path = os.path.join(os.path.dirname(config.path), "model.safetensors")
    # Whatever is wrong with that file is reported when the weights are read.
    unreadable = OSError, ValueError, TypeError, AttributeError, safetensors.SafetensorError
    with contextlib.suppress(*unreadable), safetensors.safe_open(path, "numpy") as weights:
        return abs(float(weights.get_tensor(f"model.decoder.{key}").item()))
    return abs(stated)


def rf_detr(config: Settings) -> pb.Detr:
    config.choice("activation_function", "silu", _SWISH)
    config.require(attention_bias=True, num_feature_levels=1, projector_scale_factors=[1.0])
    # For random weights, for masks, implied by other settings, or read by nothing.
    config.ignore(
        """init_std disable_custom_kernels eos_coefficient activation_dropout batch_norm_eps
        dice_loss_coefficient mask_loss_coefficient mask_point_sample_ratio mask_downsample_ratio
        mask_class_loss_coefficient mask_dice_loss_coefficient intermediate_size
        segmentation_head_activation_function projector_in_channels projector_out_channels"""
    )
    channels, dropout = config.get("d_model", 256), config.get("dropout", 0.1)
    loss = _loss(config, class_cost=2.0, every_layer=True)
    loss.classification_weight = config.get("class_loss_coefficient", 1.0)
    return pb.Detr(
        feature_extractor=hub_backbones.dinov2(config),
        hidden_size=channels,
        num_queries=config.get("num_queries", 300),
        decoder=pb.TransformerLayers(
            num_layers=config.get("decoder_layers", 3),
            num_heads=config.get("decoder_self_attention_heads", 8),
            feedforward_size=config.get("decoder_ffn_dim", 2048),
            activation=config.choice("decoder_activation_function", "relu", _ACTIVATIONS),
            dropout=dropout,
            attention_dropout=config.get("attention_dropout", 0.0),
            activation_dropout=dropout,
        ),
        rf_detr=pb.RfDetr(
            sampling_heads=config.get("decoder_cross_attention_heads", 16),
            sampling_points=config.get("decoder_n_points", 4),
            query_groups=config.get("group_detr", 13),
            projector_size=int(channels * config.get("hidden_expansion", 0.5)),
            projector_blocks=config.get("c2f_num_blocks", 3),
            projector_epsilon=config.get("layer_norm_eps", 1e-5),
            focal_alpha=config.get("focal_alpha", 0.25),
        ),
        loss=loss,
    )
