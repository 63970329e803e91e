"""The backbone in a config.json of `transformers`."""

from __future__ import annotations

from object_detection.config.families.detr.hub_settings import Settings
from object_detection.protos import detr_pb2 as pb

_BASIC, _WIDE = [64, 128, 256, 512], [256, 512, 1024, 2048]
# By timm's name: the channels and the blocks of each stage.
_TIMM_RESNETS = {
    "resnet18": (_BASIC, [2, 2, 2, 2]),
    "resnet34": (_BASIC, [3, 4, 6, 3]),
    "resnet50": (_WIDE, [3, 4, 6, 3]),
    "resnet101": (_WIDE, [3, 4, 23, 3]),
    "resnet152": (_WIDE, [3, 8, 36, 3]),
}
_LAST_STAGE = 4


def resnet(config: Settings) -> pb.DetrFeatureExtractor:
    """Older files name timm's network beside the other settings, and newer ones in a block."""
    given = config.part("backbone_config")
    config.ignore("use_pretrained_backbone use_timm_backbone backbone dilation backbone_kwargs")
    if not given.present():
        config.require(use_timm_backbone=True)
        options = config.part("backbone_kwargs")
        options.require(in_chans=3, num_channels=3)
        sizes = _timm_resnet(config, options, config.get("dilation", False))
    elif given.choice("model_type", "", {"timm_backbone": True, "resnet": False}):
        given.require(num_channels=3, features_only=True)
        given.ignore("use_pretrained_backbone use_timm_backbone freeze_batch_norm_2d")
        sizes = _timm_resnet(given, given, dilated=False)
    else:
        sizes = _own_resnet(given)
    depth = 101 if sizes.stage_blocks[2] > 6 else 50 if sizes.bottlenecks else 18
    extractor = pb.DetrFeatureExtractor(type=f"timm_resnet{depth}", freeze_batchnorm=True)
    if sizes != _resnet_sizes(f"resnet{depth}", dilated=False):
        extractor.resnet.CopyFrom(sizes)
    return extractor


def _timm_resnet(named_in: Settings, options: Settings, dilated: bool) -> pb.ResNetSizes:
    name = named_in.get("backbone", "resnet50").removeprefix("timm/").partition(".")[0]
    if name not in _TIMM_RESNETS:
        raise named_in.refusal("backbone", f"one of {', '.join(_TIMM_RESNETS)}")
    if (stride := options.get("output_stride", 16 if dilated else 32)) not in (16, 32):
        raise options.refusal("output_stride", "16 or 32")
    _require_last_stage(options)
    return _resnet_sizes(name, dilated=stride == 16)


def _resnet_sizes(name: str, dilated: bool) -> pb.ResNetSizes:
    channels, blocks = _TIMM_RESNETS[name]
    return pb.ResNetSizes(
        stem_channels=64,
        stage_channels=channels,
        stage_blocks=blocks,
        bottlenecks=channels == _WIDE,
        dilated=dilated,
    )


def _own_resnet(given: Settings) -> pb.ResNetSizes:
    given.require(num_channels=3, hidden_act="relu")
    given.require(downsample_in_first_stage=False, downsample_in_bottleneck=False)
    _require_last_stage(given)
    return pb.ResNetSizes(
        stem_channels=given.get("embedding_size", 64),
        stage_channels=given.numbers("hidden_sizes", _WIDE, 4),
        stage_blocks=given.numbers("depths", [3, 4, 6, 3], 4),
        bottlenecks=given.choice("layer_type", "bottleneck", {"bottleneck": True, "basic": False}),
        dilated=False,
    )


def _require_last_stage(given: Settings) -> None:
    if _outputs(given, [_LAST_STAGE], _LAST_STAGE)[-1] != _LAST_STAGE:
        raise given.refusal("out_indices", f"a list that ends in {_LAST_STAGE}")


def _outputs(given: Settings, default: list[int], last: int) -> list[int]:
    """The stages that are read, where 0 is the stem."""
    given.ignore("stage_names out_features _out_features out_indices _out_indices")
    for key in "out_indices", "_out_indices":
        if key in given.present():
            return [index + (last + 1) * (index < 0) for index in given.numbers(key, default)]
    for key in "out_features", "_out_features":
        if key in given.present():
            numbers = {f"{word}{n}": n for n in range(1, last + 1) for word in ("stage", "layer")}
            return [numbers.get(name, 0) for name in given.numbers(key, [""])]
    return default


def hgnet(config: Settings, levels: int) -> pb.DetrFeatureExtractor:
    config.ignore("use_pretrained_backbone use_timm_backbone backbone backbone_kwargs")
    given = config.part("backbone_config")
    given.require(
        model_type="hgnet_v2",
        num_channels=3,
        hidden_act="relu",
        stem_strides=[2, 1, 1, 2, 1],
        stage_downsample=[False, True, True, True],
        stage_downsample_strides=[2, 2, 2, 2],
        stage_light_block=[False, False, True, True],
        stage_kernel_size=[3, 3, 5, 5],
    )
    # The first four follow from the others, and the rest are left over from ResNet's config.
    given.ignore(
        """stage_in_channels hidden_sizes embedding_size depths initializer_range layer_type
        downsample_in_first_stage downsample_in_bottleneck"""
    )
    wanted = list(range(_LAST_STAGE + 1))[-levels:]
    if _outputs(given, [2, 3, 4], _LAST_STAGE) != wanted:
        raise given.refusal("out_indices", str(wanted))
    sizes = pb.HgNetSizes(
        stem_channels=given.numbers("stem_channels", [3, 32, 48], 3)[1:],
        stage_inner_channels=given.numbers("stage_mid_channels", [48, 96, 192, 384], 4),
        stage_channels=given.numbers("stage_out_channels", [128, 512, 1024, 2048], 4),
        stage_blocks=given.numbers("stage_num_blocks", [1, 1, 3, 1], 4),
        stage_layers=given.numbers("stage_numb_of_layers", [6, 6, 6, 6], 4),
        affine_activations=given.get("use_learnable_affine_block", False),
    )
    frozen = config.get("freeze_backbone_batch_norms", True)
    return pb.DetrFeatureExtractor(type="hgnet_v2_b0", hgnet=sizes, freeze_batchnorm=frozen)


def dinov2(config: Settings) -> pb.DetrFeatureExtractor:
    config.ignore("use_pretrained_backbone use_timm_backbone backbone backbone_kwargs")
    given = config.part("backbone_config")
    if not given.present():
        raise config.refusal("backbone_config", "a block of settings")
    given.require(
        model_type="rf_detr_dinov2",
        num_channels=3,
        hidden_act="gelu",
        layer_norm_eps=1e-6,
        qkv_bias=True,
        use_swiglu_ffn=False,
        apply_layernorm=True,
        reshape_hidden_states=True,
        num_register_tokens=0,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    given.ignore("initializer_range layerscale_value use_mask_token")
    layers = given.get("num_hidden_layers", 12)
    outputs = _outputs(given, [layers], layers)
    given.require(window_block_indexes=[n for n in range(outputs[-1]) if n not in outputs])
    sizes = pb.Dinov2Sizes(
        hidden_size=given.get("hidden_size", 768),
        num_layers=layers,
        num_heads=given.get("num_attention_heads", 12),
        mlp_ratio=given.get("mlp_ratio", 4.0),
        patch_size=given.get("patch_size", 14),
        image_size=given.get("image_size", 224),
        num_windows=given.get("num_windows", 4),
        output_layers=outputs,
        drop_path=given.get("drop_path_rate", 0.0),
    )
    return pb.DetrFeatureExtractor(type="dinov2_small", dinov2=sizes)
