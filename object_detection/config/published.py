"""The table of published weights: where they are, their licence, and how well they score."""

from __future__ import annotations

from typing import NamedTuple

ARCHIVE_SUFFIX = ".tar.gz"

_APACHE = "Apache-2.0"


class Source(NamedTuple):
    """A page that states a score."""

    title: str
    url: str


class Weights(NamedTuple):
    address: str  # An id on Hugging Face, or the name of an archive of the TF2 Model Zoo.
    licence: str
    # A commit on Hugging Face, or "" for the newest. For an archive, the zoo's dated folder.
    revision: str = ""
    coco_map: float | None = None  # Of boxes, in percent, as `source` states it.
    source: Source | None = None

    @property
    def is_archive(self) -> bool:
        return self.address.endswith(ARCHIVE_SUFFIX)


_ZOO = Source(
    "TF2 Model Zoo",
    "https://github.com/tensorflow/models/blob/master/research/object_detection/g3doc/"
    "tf2_detection_zoo.md",
)
_DETR = Source("DETR's model card", "https://huggingface.co/facebook/detr-resnet-50")
_DETR_REPOSITORY = Source("DETR's README", "https://github.com/facebookresearch/detr")
_DFINE = Source("D-FINE's README", "https://github.com/Peterande/D-FINE")
_RF_DETR = Source("RF-DETR's README", "https://github.com/roboflow/rf-detr")


def _zoo(stem: str, coco_map: float | None, date: str = "20200711") -> Weights:
    return Weights(stem + ARCHIVE_SUFFIX, _APACHE, date, coco_map, _ZOO)


def _named_alike(hardware: str, coco_maps: dict[str, float]) -> dict[str, Weights]:
    """For models whose archive starts with their own name."""
    return {name: _zoo(f"{name}_coco17_{hardware}", score) for name, score in coco_maps.items()}


_EFFICIENTDET_MAPS = (33.6, 38.4, 41.8, 45.4, 48.5, 49.7, 50.5, 51.2)
_DFINE_MAPS = {"nano": 42.8, "small": 48.5, "medium": 52.3, "large": 54.0, "xlarge": 55.8}
_RF_DETR_MAPS = {"nano": 48.4, "small": 53.0, "medium": 54.7}

# By a model's name, or by its architecture if that comes in one size.
DETECTORS = {
    "detr_resnet50": Weights(
        "facebook/detr-resnet-50", _APACHE, "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", 42.0, _DETR
    ),
    "detr_resnet101": Weights("facebook/detr-resnet-101", _APACHE, "", 43.5, _DETR_REPOSITORY),
    **{
        f"dfine_{size}": Weights(f"ustc-community/dfine-{size}-coco", _APACHE, "", score, _DFINE)
        for size, score in _DFINE_MAPS.items()
    },
    **{
        f"rf_detr_{size}": Weights(f"Roboflow/rf-detr-{size}", _APACHE, "", score, _RF_DETR)
        for size, score in _RF_DETR_MAPS.items()
    },
    **{
        f"efficientdet_d{number}": _zoo(f"efficientdet_d{number}_coco17_tpu-32", score)
        for number, score in enumerate(_EFFICIENTDET_MAPS)
    },
    "ssd_mobilenet_v2": _zoo("ssd_mobilenet_v2_320x320_coco17_tpu-8", 20.2),
    **_named_alike(
        "tpu-8",
        {
            "ssd_mobilenet_v1_fpn_640x640": 29.1,
            "ssd_mobilenet_v2_fpnlite_320x320": 22.2,
            "ssd_mobilenet_v2_fpnlite_640x640": 28.2,
            "ssd_resnet50_v1_fpn_640x640": 34.3,
            "ssd_resnet50_v1_fpn_1024x1024": 38.3,
            "ssd_resnet101_v1_fpn_640x640": 35.6,
            "ssd_resnet101_v1_fpn_1024x1024": 39.5,
            "ssd_resnet152_v1_fpn_640x640": 35.4,
            "ssd_resnet152_v1_fpn_1024x1024": 39.6,
            "faster_rcnn_resnet50_v1_640x640": 29.3,
            "faster_rcnn_resnet50_v1_1024x1024": 31.0,
            "faster_rcnn_resnet101_v1_640x640": 31.8,
            "faster_rcnn_resnet101_v1_1024x1024": 37.1,
            "faster_rcnn_resnet152_v1_640x640": 32.4,
            "faster_rcnn_resnet152_v1_1024x1024": 37.6,
            "faster_rcnn_inception_resnet_v2_640x640": 37.7,
            "faster_rcnn_inception_resnet_v2_1024x1024": 38.7,
            "centernet_resnet50_v1_fpn_512x512": 31.2,
            "centernet_resnet101_v1_fpn_512x512": 34.2,
            "centernet_resnet50_v2_512x512": 29.5,
        },
    ),
    **_named_alike(
        "gpu-8",
        {
            "faster_rcnn_resnet50_v1_800x1333": 31.6,
            "faster_rcnn_resnet101_v1_800x1333": 36.6,
            "faster_rcnn_resnet152_v1_800x1333": 37.4,
            "mask_rcnn_inception_resnet_v2_1024x1024": 39.0,
        },
    ),
    "centernet_resnet50_v1_fpn_kpts": _zoo(
        "centernet_resnet50_v1_fpn_512x512_kpts_coco17_tpu-8", 29.3
    ),
    "centernet_resnet50_v2_kpts": _zoo("centernet_resnet50_v2_512x512_kpts_coco17_tpu-8", 27.6),
    "centernet_hourglass104_512x512": _zoo(
        "centernet_hg104_512x512_coco17_tpu-8", 41.9, "20200713"
    ),
    "centernet_hourglass104_1024x1024": _zoo(
        "centernet_hg104_1024x1024_coco17_tpu-32", 44.5, "20200713"
    ),
    "centernet_hourglass104_kpts_512x512": _zoo("centernet_hg104_512x512_kpts_coco17_tpu-32", 40.0),
    "centernet_hourglass104_kpts_1024x1024": _zoo(
        "centernet_hg104_1024x1024_kpts_coco17_tpu-32", 42.8
    ),
    "centernet_mobilenet_v2_fpn": _zoo(
        "centernet_mobilenetv2fpn_512x512_coco17_od", 23.4, "20210210"
    ),
    # The zoo gives only this one's score on keypoints.
    "centernet_mobilenet_v2_fpn_kpts": _zoo(
        "centernet_mobilenetv2fpn_512x512_coco17_kpts", None, "20210210"
    ),
}

_BACKBONE_REVISIONS = {
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    "timm/mobilenetv3_large_100.ra_in1k": "96f46a1c52932f27492dff66c72378eb99b443a7",
    "timm/mobilenetv3_small_100.lamb_in1k": "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/dinov2-base": "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
}

BY_ADDRESS = {weights.address: weights for weights in DETECTORS.values()} | {
    address: Weights(address, _APACHE, revision)
    for address, revision in _BACKBONE_REVISIONS.items()
}


def names(weights: Weights) -> tuple[str, ...]:
    """Their address. The zoo's users also call an archive by its stem, or without `_coco17…`."""
    if not weights.is_archive:
        return (weights.address,)
    stem = weights.address.removesuffix(ARCHIVE_SUFFIX)
    short, _, rest = stem.partition("_coco17_")
    return (weights.address, stem, f"{short}_kpts" if rest == "kpts" else short)
