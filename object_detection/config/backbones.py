"""The table of backbones: what is known of each without TensorFlow.

A row names its network in nn/backbones/. Every family takes a row's name as its
`feature_extractor.type`, and puts its usual neck on that backbone.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

from object_detection.core.errors import InputError

# Level n of a pyramid has a stride of 2 ** n pixels. A neck makes those above this one.
TOP_LEVEL = 5


class Pixels(NamedTuple):
    """A network expects (x - mean) / std of pixels x in 0..255. One value serves all channels."""

    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    bgr: bool = False  # The channels are reversed first.


ZERO_TO_ONE = Pixels(std=(255.0,))
MINUS_ONE_TO_ONE = Pixels((127.5,), (127.5,))
IMAGENET_CENTERED = Pixels((123.68, 116.779, 103.939))
IMAGENET_CENTERED_BGR = Pixels(IMAGENET_CENTERED.mean[::-1], bgr=True)
IMAGENET_STANDARDIZED = Pixels((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))


class Pretrained(NamedTuple):
    """Published weights, and what to freeze with them, as patterns in variables' names."""

    hub_model: str  # Their name on Hugging Face.
    variables: str  # The whole backbone, which trains at a lower rate.
    norms: str  # Always frozen.
    early_layers: str  # Frozen on a CPU, to save time.
    rate: float = 0.25  # The backbone's learning rate, as a share of the rest's.


@dataclasses.dataclass(frozen=True)
class Backbone:
    network: str  # A class in nn/backbones/, as "module.Class".
    pixels: Pixels
    variant: int = 0  # Which of that class's sizes, such as a depth.
    min_level: int = 2  # The finest level that a pyramid may read.
    scalable: bool = False  # `depth_multiplier` scales its channels.
    atrous: bool = False  # It can dilate level 4, to a stride of 8.
    pretrained: Pretrained | None = None

    def levels(self, low: int, high: int, place: str) -> range:
        """Those that the backbone gives to a pyramid from level `low` to level `high`."""
        offered = range(self.min_level, TOP_LEVEL + 1)
        if low not in offered or high < low:
            raise InputError(
                f"There are no levels {low} to {high}.",
                place=place,
                fix=f"Set min_level to one of {list(offered)}, and max_level to that or more.",
            )
        return range(low, min(high, TOP_LEVEL) + 1)


def _timm_resnet(depth: int) -> Backbone:
    scope = "/resnet[0-9]+/"
    weights = Pretrained(
        hub_model=f"timm/resnet{depth}.a1_in1k",
        variables=scope,
        norms=f"{scope}.*BatchNorm",
        early_layers=f"{scope}(conv1|layer1|layer2)/",
    )
    return Backbone("timm_resnet.TimmResNet", IMAGENET_STANDARDIZED, depth, pretrained=weights)


def _mobilenet_v3(variant: int, hub_model: str) -> Backbone:
    scope = "/MobilenetV3/"
    weights = Pretrained(hub_model, scope, f"{scope}.*BatchNorm", f"{scope}(stem|blocks/[01])/")
    return Backbone("mobilenet_v3.MobileNetV3", IMAGENET_STANDARDIZED, variant, pretrained=weights)


def _dinov2(width: int, hub_model: str) -> Backbone:
    scope = "/dinov2/"
    early_layers = f"{scope}(embeddings|encoder/layer/[0-7])/"
    weights = Pretrained(hub_model, scope, f"{scope}.*norm", early_layers, rate=0.02)
    return Backbone("dinov2.DINOv2", IMAGENET_STANDARDIZED, width, pretrained=weights)


BACKBONES = {
    "mobilenet_v1": Backbone("mobilenet.MobileNetV1", MINUS_ONE_TO_ONE, scalable=True),
    "mobilenet_v2": Backbone("mobilenet.MobileNetV2", MINUS_ONE_TO_ONE, scalable=True),
    **{
        f"efficientnet_b{n}": Backbone(
            "efficientnet.EfficientNet", IMAGENET_STANDARDIZED, n, min_level=1
        )
        for n in range(8)
    },
    **{
        f"resnet{n}": Backbone("resnet.ResNet", IMAGENET_CENTERED, n, scalable=True)
        for n in (50, 101, 152)
    },
    **{
        f"keras_resnet{n}": Backbone("resnet.KerasResNet", IMAGENET_CENTERED_BGR, n)
        for n in (50, 101)
    },
    **{
        f"resnet{n}_v2": Backbone("resnet_v2.ResNetV2", MINUS_ONE_TO_ONE, n)
        for n in (18, 34, 50, 101)
    },
    **{f"timm_resnet{n}": _timm_resnet(n) for n in (18, 50, 101)},
    **{f"hgnet_v2_b{n}": Backbone("hgnet.HGNetV2", ZERO_TO_ONE, n) for n in range(6)},
    "inception_resnet_v2": Backbone(
        "inception_resnet.InceptionResNetV2", MINUS_ONE_TO_ONE, scalable=True, atrous=True
    ),
    **{
        f"hourglass_{n}": Backbone("hourglass.StackedHourglass", IMAGENET_STANDARDIZED, n)
        for n in (10, 20, 32, 52, 104)
    },
    "darknet53": Backbone("darknet.Darknet53", ZERO_TO_ONE, scalable=True),
    "darknet_tiny": Backbone("darknet.DarknetTiny", ZERO_TO_ONE, scalable=True),
    "mobilenet_v3_small": _mobilenet_v3(0, "timm/mobilenetv3_small_100.lamb_in1k"),
    "mobilenet_v3_large": _mobilenet_v3(1, "timm/mobilenetv3_large_100.ra_in1k"),
    "dinov2_small": _dinov2(384, "facebook/dinov2-small"),
    "dinov2_base": _dinov2(768, "facebook/dinov2-base"),
    # These need the extra `[garden]`.
    **{
        f"mobilenet_v4_{size}": Backbone("garden.MobileNetV4", MINUS_ONE_TO_ONE, n, scalable=True)
        for n, size in enumerate(("small", "medium", "large"))
    },
    **{
        f"mobiledet_{device}": Backbone("garden.MobileDet", MINUS_ONE_TO_ONE, n, scalable=True)
        for n, device in enumerate(("cpu", "dsp", "edgetpu", "gpu"))
    },
    **{
        f"spinenet{n}": Backbone("garden.SpineNet", IMAGENET_STANDARDIZED, n, scalable=True)
        for n in (49, 96, 143)
    },
}


@dataclasses.dataclass(frozen=True)
class ExtractorType:
    """What a value of `feature_extractor.type` stands for."""

    backbone: Backbone
    neck: str  # In the words of its family.
    # The stages that the neck reads, where they are not the backbone's levels.
    stages: tuple[str, ...] = ()
    # Existing checkpoints hold the stages after the last one that is read.
    keeps_unused_stages: bool = False


def alias(
    backbone: str,
    neck: str,
    *,
    stages: tuple[str, ...] = (),
    keeps_unused_stages: bool = False,
    pixels: Pixels | None = None,
) -> ExtractorType:
    """A type with a name of its own. `pixels` replaces the backbone's normalisation."""
    row = BACKBONES[backbone]
    row = dataclasses.replace(row, pixels=pixels or row.pixels)
    return ExtractorType(row, neck, stages, keeps_unused_stages)


def extractor_types(
    usual_neck: str, aliases: Mapping[str, ExtractorType] | None = None
) -> dict[str, ExtractorType]:
    """A family's types: its aliases, then every backbone whose name is not among them."""
    types = dict(aliases or {})
    for name, backbone in BACKBONES.items():
        types.setdefault(name, ExtractorType(backbone, usual_neck))
    return types
