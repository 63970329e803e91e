"""The published sizes, and their configs."""

from __future__ import annotations

import copy
from collections.abc import Iterator

from google.protobuf import text_format
from google.protobuf.message import Message

from object_detection.config import pipeline, recipes, schema
from object_detection.config.families.detr import tuning
from object_detection.config.families.family import DataFit
from object_detection.config.named_model import Model
from object_detection.config.recipes import Recipe
from object_detection.protos import detr_pb2 as pb
from object_detection.protos import image_resizer_pb2 as resizer_pb

# The published weights have seen no small images.
_LEAST_SIDE_ON_A_CPU, _MOST_FITTED_SIDE = 288, 640


def named_models() -> Iterator[Model]:
    for depth in (50, 101):
        yield _named(f"detr_resnet{depth}", f"DETR on ResNet-{depth}", 800, _original(depth))
    for size, block in _d_fine_sizes().items():
        yield _named(f"dfine_{size}", f"D-FINE {size}", 640, block)
    for size, side, layers in ("nano", 384, 2), ("small", 512, 3), ("medium", 576, 4):
        yield _named(f"rf_detr_{size}", f"RF-DETR {size}", side, _rf_detr(side, layers))


def _named(architecture: str, title: str, side: int, block: pb.Detr) -> Model:
    resizer = block.image_resizer.fixed_shape_resizer
    resizer.height = resizer.width = side
    smooth = resizer_pb.ANTIALIASED_BILINEAR
    resizer.resize_method = resizer_pb.CENTERED_BILINEAR if block.HasField("rf_detr") else smooth
    block.max_detections = block.num_queries
    return model_of(block, f"{architecture}_{side}x{side}", architecture, title)


def _original(depth: int) -> pb.Detr:
    layers = pb.TransformerLayers(num_layers=6, dropout=0.1)
    return pb.Detr(
        num_classes=91,
        feature_extractor={"type": f"timm_resnet{depth}", "freeze_batchnorm": True},
        num_queries=100,
        decoder=layers,
        original={"encoder": layers},
        loss={"class_cost": 1},
    )


def _d_fine_sizes() -> dict[str, pb.Detr]:
    def sized(
        backbone: int, layers: int, fusion: tuple[int, int], encoder: tuple[int, int]
    ) -> pb.Detr:
        """`fusion` is (channels, blocks), and `encoder` is (channels, feed-forward size)."""
        attention = pb.TransformerLayers(
            num_layers=1, feedforward_size=encoder[1], activation="GELU"
        )
        return pb.Detr(
            num_classes=80,
            feature_extractor={"type": f"hgnet_v2_b{backbone}", "freeze_batchnorm": True},
            num_queries=300,
            decoder={"num_layers": layers, "feedforward_size": 1024},
            d_fine=pb.DFine(
                sampling_points=[3, 6, 3],
                encoder_size=encoder[0],
                encoder=attention,
                fusion_size=fusion[0],
                fusion_blocks=fusion[1],
            ),
        )

    nano, xlarge = sized(0, 3, (21, 2), (128, 512)), sized(5, 6, (192, 3), (384, 2048))
    nano.hidden_size, nano.decoder.feedforward_size = 128, 512
    nano.d_fine.sampling_points[:] = [6, 6]
    xlarge.d_fine.bin_scale = 8
    return {
        "nano": nano,
        "small": sized(0, 3, (64, 1), (256, 1024)),
        "medium": sized(2, 4, (128, 2), (256, 1024)),
        "large": sized(4, 6, (128, 3), (256, 1024)),
        "xlarge": xlarge,
    }


def _rf_detr(side: int, layers: int) -> pb.Detr:
    sizes = pb.Dinov2Sizes(image_size=side, output_layers=[3, 6, 9, 12])
    return pb.Detr(
        num_classes=91,
        feature_extractor={"type": "dinov2_small", "dinov2": sizes},
        num_queries=300,
        decoder={"num_layers": layers},
        rf_detr={"query_groups": 13},
    )


def model_of(block: pb.Detr, name: str, architecture: str, title: str) -> Model:
    """A model whose config has exactly this block."""
    _, resizer = schema.chosen(block.image_resizer, "image_resizer")
    size = pipeline.input_size(block.image_resizer) or (resizer.min_dimension,) * 2
    tuned = tuning.BY_ARCHITECTURE[block.WhichOneof("architecture") or ""]
    output = "output_height: $input_height output_width: $input_width  # As in image_resizer."
    jitter = recipes.block("random_affine", output, "min_scale: 0.7 max_scale: 1.3")
    steps = [recipes.FLIP, jitter, "random_color_jitter {}"]
    apart = "num_classes image_resizer feature_extractor loss max_detections"
    recipe: Recipe = {
        **recipes.training(16, steps, adam_rate=2 * tuned.rate),
        **tuned.recipe(),
        "family": "detr",
        "model": recipes.template("detr"),
        "num_classes": block.num_classes,
        "resizer": _text(block.image_resizer),
        "input_height": size[0],
        "input_width": size[1],
        "resize_method": resizer_pb.ResizeType.Name(resizer.resize_method),
        "extractor": block.feature_extractor.type,
        "extractor_fields": _text(block.feature_extractor, without="freeze_batchnorm"),
        "freeze_batchnorm": str(block.feature_extractor.freeze_batchnorm).lower(),
        "network": _text(block, without=apart),
        "loss_fields": _text(block.loss, without="every_layer"),
        "every_layer": str(block.loss.every_layer).lower(),
        "detection_limit": block.max_detections,
        "clipping": f"gradient_clipping_by_norm: {tuning.GRADIENT_NORM}",
        "weight_decay_block": f"weight_decay {{ rate: {tuning.WEIGHT_DECAY} }}",
        "fits_size": True,
        "least_side_on_cpu": _LEAST_SIDE_ON_A_CPU,
        "least_side_on_gpu": min(*size, _MOST_FITTED_SIDE),
        "adam_rate": tuned.rate,
    }
    return Model(name, architecture, title, size, recipe)


def _text(block: Message, without: str = "") -> str:
    block = copy.deepcopy(block)
    for name in without.split():
        block.ClearField(name)
    return text_format.MessageToString(block, use_short_repeated_primitives=True).strip()


def fit(recipe: Recipe, data: DataFit) -> Recipe:
    """Images are stretched to one size, and every layer has a loss, as in the papers."""
    height, width = data.input_size
    fields = f"height: {height} width: {width} resize_method: {recipe['resize_method']}"
    network = text_format.Parse(str(recipe["network"]), pb.Detr())
    if network.HasField("rf_detr") and not data.has_gpu:
        network.rf_detr.query_groups = 1  # On a CPU, the time is better spent on more steps.
    if network.HasField("original") and not data.has_gpu:
        # A CPU takes few steps, in which dropout costs more in loose boxes than it gains.
        network.decoder.dropout = network.original.encoder.dropout = 0
    authors = tuning.of_authors(network.WhichOneof("architecture") or "", str(recipe["extractor"]))
    return (authors if data.has_gpu else {}) | {
        "resizer": f"fixed_shape_resizer {{ {fields} }}",
        "network": _text(network),
        "every_layer": "true",
        "freeze_batchnorm": "false",  # Random weights need them. `fine_tuning` freezes them.
    }
