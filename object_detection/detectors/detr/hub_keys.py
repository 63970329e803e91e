"""What the files of `transformers` call our layers.

That library reads an older spelling and a newer one. Both are brought to the newer.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

_Rules = Sequence[tuple[str, str]]  # Regular expressions and their replacements, applied in turn.


class Spelling(NamedTuple):
    backbone: str  # What stands before the backbone's own published names.
    of_layers: _Rules  # From our names, with dots for slashes.
    of_files: _Rules  # From a file's keys.
    spare: str  # Tensors that no detection depends on.


def respelled(name: str, rules: _Rules) -> str:
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name


_NECK = r"^FeatureExtractor\.neck\."
_ATTENTION = [
    (r"attention\.(q|k|v|o)(uery|ey|alue|utput)$", r"attention.\1_proj"),
    (r"self_attention_norm", "self_attn_layer_norm"),
    (r"self_attention", "self_attn"),
]
_STACKS = [(r"^Transformer\.(encoder|decoder)\.", r"model.\1.layers.")]
_OLD_PROJECTION = (r"\.out_proj\.", ".o_proj.")

ORIGINAL = Spelling(
    backbone="model.backbone.model.",
    of_layers=[
        *_ATTENTION,
        *_STACKS,
        (r"cross_attention_norm", "encoder_attn_layer_norm"),
        (r"cross_attention", "encoder_attn"),
        (r"mlp_norm", "final_layer_norm"),
        (_NECK + "projection", "model.input_projection"),
        (r"^Transformer\.queries", "model.query_position_embeddings"),
        (r"^Transformer\.decoder_norm", "model.decoder.layernorm"),
        (r"^Transformer\.boxes", "bbox_predictor.layers"),
        (r"^ClassHeads\.decoder\.0", "class_labels_classifier"),
    ],
    of_files=[
        _OLD_PROJECTION,
        (r"(layers\.\d+)\.fc", r"\1.mlp.fc"),
        (r"backbone\.conv_encoder\.", "backbone."),
        # Its own ResNet, to timm's names.
        (r"embedder\.embedder\.convolution", "conv1"),
        (r"embedder\.embedder\.normalization", "bn1"),
        (r"shortcut\.convolution", "downsample.0"),
        (r"shortcut\.normalization", "downsample.1"),
        *((rf"encoder\.stages\.{n}\.layers", f"layer{n + 1}") for n in range(4)),
        *((rf"layer\.{n}\.convolution", f"conv{n + 1}") for n in range(3)),
        *((rf"layer\.{n}\.normalization", f"bn{n + 1}") for n in range(3)),
    ],
    spare="",
)

D_FINE = Spelling(
    backbone="model.backbone.model.",
    of_layers=[
        *_ATTENTION,
        *_STACKS,
        (r"mlp_norm", "final_layer_norm"),
        (r"mlp\.fc1", "mlp.layers.0"),
        (r"mlp\.fc2", "mlp.layers.1"),
        (r"cross_attention_norm", "gateway.norm"),
        (r"cross_attention_gate", "gateway.gate"),
        (r"cross_attention\.offsets", "encoder_attn.sampling_offsets"),
        (r"cross_attention\.shares", "encoder_attn.attention_weights"),
        (r"cross_attention\.constants", "encoder_attn"),
        (_NECK + r"encoder\.", "model.encoder.aifi.0.layers."),
        (_NECK + r"inputs\.(\d+)$", r"model.encoder_input_proj.\1.0"),
        (_NECK + r"inputs\.(\d+)\.BatchNorm", r"model.encoder_input_proj.\1.1"),
        (_NECK + r"outputs\.(\d+)$", r"model.decoder_input_proj.\1.0"),
        (_NECK + r"outputs\.(\d+)\.BatchNorm", r"model.decoder_input_proj.\1.1"),
        (f"({_NECK}.*)(?<!BatchNorm)$", r"\1.conv"),
        (r"BatchNorm", "norm"),
        (r"branch1\.exit", "conv2"),
        (r"branch2\.exit", "conv3"),
        (r"\.exit", ".conv4"),
        (r"\.entry", ".conv1"),
        (r"\.shallow", ".conv2"),
        (r"\.deep", ".bottlenecks"),
        (r"\.branch", ".csp_rep"),
        (_NECK + "laterals", "model.encoder.lateral_convs"),
        (_NECK + "top_down", "model.encoder.fpn_blocks"),
        (_NECK + "halvings", "model.encoder.downsample_convs"),
        (_NECK + "bottom_up", "model.encoder.pan_blocks"),
        (r"^Transformer\.proposals\.0\.dense", "model.enc_output.0"),
        (r"^Transformer\.proposals\.0\.norm", "model.enc_output.1"),
        (r"^Transformer\.proposals\.0\.boxes", "model.enc_bbox_head.layers"),
        (r"^Transformer\.positions", "model.decoder.query_pos_head.layers"),
        (r"^Transformer\.boxes", "model.decoder.pre_bbox_head.layers"),
        (r"^Transformer\.edges\.(\d+)", r"model.decoder.bbox_embed.\1.layers"),
        (r"^Transformer\.quality\.(\d+)", r"model.decoder.lqe_layers.\1.reg_conf.layers"),
        (r"^ClassHeads\.proposals\.0", "model.enc_score_head"),
        (r"^ClassHeads\.decoder", "model.decoder.class_embed"),
        (r"^ClassHeads\.denoising", "model.denoising_class_embed"),
    ],
    of_files=[
        _OLD_PROJECTION,
        (r"(layers\.\d+)\.fc1", r"\1.mlp.layers.0"),
        (r"(layers\.\d+)\.fc2", r"\1.mlp.layers.1"),
        (r"encoder\.encoder\.", "encoder.aifi."),
        (r"^(class|bbox)_embed", r"model.decoder.\1_embed"),  # A file has either name, or both.
        (r"num_points_scale", "point_scales"),
    ],
    # If a file has the heads under both names, `transformers` runs the decoder's.
    spare=r"model\.denoising_class_embed\.weight|(class|bbox)_embed\..*",
)

RF_DETR = Spelling(
    backbone="backbone.backbone.",
    of_layers=[
        (r"cross_attention\.(value|output)", r"cross_attn.\1_proj"),
        *_ATTENTION,
        (r"^Transformer\.decoder\.", "decoder.layers."),
        (r"cross_attention_norm", "cross_attn_layer_norm"),
        (r"cross_attention\.offsets", "cross_attn.sampling_offsets"),
        (r"cross_attention\.shares", "cross_attn.attention_weights"),
        (r"mlp_norm", "layer_norm"),
        (_NECK + "norm", "backbone.projector.layer_norm"),
        (_NECK + "entry", "backbone.projector.projector_layer.conv1"),
        (_NECK + "exit", "backbone.projector.projector_layer.conv2"),
        (_NECK + "chain", "backbone.projector.projector_layer.bottlenecks"),
        (r"^Transformer\.proposals\.(\d+)\.dense", r"enc_output.\1"),
        (r"^Transformer\.proposals\.(\d+)\.norm", r"enc_output_norm.\1"),
        (r"^Transformer\.proposals\.(\d+)\.boxes", r"enc_out_bbox_embed.\1.layers"),
        (r"^Transformer\.queries", "query_feat"),
        (r"^Transformer\.query_boxes", "reference_point_embed"),
        (r"^Transformer\.positions", "decoder.ref_point_head.layers"),
        (r"^Transformer\.decoder_norm", "decoder.layernorm"),
        (r"^Transformer\.boxes", "bbox_embed.layers"),
        (r"^ClassHeads\.proposals", "enc_out_class_embed"),
        (r"^ClassHeads\.decoder\.0", "class_embed"),
    ],
    of_files=[
        (r"^(model\.)?(transformer\.)?", ""),
        _OLD_PROJECTION,
        (r"^refpoint_embed", "reference_point_embed"),
        (r"^decoder\.norm\.", "decoder.layernorm."),
        (r"^(decoder\.layers\.\d+)\.norm1", r"\1.self_attn_layer_norm"),
        (r"^(decoder\.layers\.\d+)\.norm2", r"\1.cross_attn_layer_norm"),
        (r"^(decoder\.layers\.\d+)\.norm3", r"\1.layer_norm"),
        (r"^(decoder\.layers\.\d+)\.linear", r"\1.mlp.fc"),
        (r"^backbone\.0\.encoder\.encoder", "backbone.backbone"),
        (r"^backbone\.0\.projector\.stages\.0\.0", "backbone.projector.projector_layer"),
        (r"^backbone\.0\.projector\.stages\.0\.1", "backbone.projector.layer_norm"),
        (r"\.m\.(\d+)", r".bottlenecks.\1"),
        (r"\.cv(\d)\.bn", r".conv\1.norm"),
        (r"\.cv(\d)", r".conv\1"),
        # DINOv2's own published names are the older ones.
        (r"\.attention\.q_proj", ".attention.attention.query"),
        (r"\.attention\.k_proj", ".attention.attention.key"),
        (r"\.attention\.v_proj", ".attention.attention.value"),
        (r"\.attention\.o_proj", ".attention.output.dense"),
    ],
    spare=r".*\.embeddings\.mask_token",
)
