"""The models that a user can name, each with a whole pipeline config to start from."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator

from object_detection.config import pipeline, recipes
from object_detection.config.parameter_counts import PARAMETER_COUNTS
from object_detection.config.support import EXTRACTORS, METRICS, TIMM_RESNETS, unsupported
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.wording import width_by_height
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

__all__ = ["EXTRACTORS", "METRICS", "Model", "find", "models", "unsupported"]

COCO_CLASSES = 90

# EfficientDet D0 to D7: backbone, input size, pyramid width, pyramid repeats, tower depth.
_EFFICIENTDETS = (
    (0, 512, 64, 3, 3),
    (1, 640, 88, 4, 3),
    (2, 768, 112, 5, 3),
    (3, 896, 160, 6, 4),
    (4, 1024, 224, 7, 4),
    (5, 1280, 288, 7, 4),
    (6, 1408, 384, 8, 5),
    (6, 1536, 384, 8, 5),
)


@dataclasses.dataclass(frozen=True)
class Model:
    """A named model. `architecture` is the name without the input size."""

    name: str
    architecture: str
    title: str
    input_size: tuple[int, int]
    _recipe: recipes.Recipe = dataclasses.field(repr=False, compare=False)

    @property
    def family(self) -> str:
        """The block under `model`: `ssd`, `faster_rcnn`, `center_net` or `yolo`."""
        return self._recipe["family"]

    @property
    def extractor(self) -> str:
        return self._recipe["extractor"]

    @property
    def hub_model(self) -> str | None:
        """The ImageNet weights that its backbone starts from, by their name on Hugging Face."""
        return self._recipe.get("hub_model")

    @property
    def recipe(self) -> recipes.Recipe:
        """Internal: a copy of the values that fill its templates."""
        return dict(self._recipe)

    @property
    def predicts(self) -> tuple[str, ...]:
        extras = {"masks": "mask_loss", "keypoints": "keypoint_task"}
        return ("boxes", *(output for output, part in extras.items() if part in self._recipe))

    @property
    def parameters(self) -> int | None:
        """The number of trainable values, with the config's own `num_classes`."""
        return PARAMETER_COUNTS.get(self.architecture)

    def config_text(self) -> str:
        """A commented pipeline config, with PATH_TO_BE_CONFIGURED for each path."""
        height, width = self.input_size
        size = width_by_height(width=width, height=height)
        title = f"{self.title}, {size}. Predicts {' and '.join(self.predicts)}."
        recipe = {"num_classes": COCO_CLASSES, "title": title} | self._recipe
        return recipes.render("pipeline", recipe | {"model": recipes.render_model(recipe)})

    def config(self) -> TrainEvalPipelineConfig:
        return pipeline.parse(self.config_text(), place=self.name)


@functools.cache
def models() -> tuple[Model, ...]:
    """Every named model, by family."""
    return (*_ssd_models(), *_rcnn_models(), *_center_net_models(), *_yolo_models())


def find(name: str) -> Model:
    """The model of this name. Without its size, a name stands for the smallest one."""
    for model in models():
        if name in (model.name, model.architecture):
            return model
    nearest = wording.nearest(name, (model.name for model in models()), cutoff=0)
    raise InputError(
        f"There is no model `{name}`.",
        fix=f"Did you mean `{nearest}`? `object-detection models` lists them all.",
    )


def _sized(architecture: str, title: str, size: int, recipe: recipes.Recipe) -> Model:
    name = f"{architecture}_{size}x{size}"
    return Model(name, architecture, title, (size, size), recipe)


def _ssd_models() -> Iterator[Model]:
    for depth, size in ((18, 320), (50, 512)):
        name, title = f"anchorfree_resnet{depth}", f"Anchor-free SSD on ImageNet ResNet-{depth}"
        yield _sized(name, title, size, recipes.anchor_free(depth, size))
    for version in (1, 2):
        name, title = f"ssd_mobilenet_v{version}", f"SSD on MobileNet v{version}"
        yield _sized(name, title, 300, recipes.ssd(f"{name}_keras"))
        fpn = recipes.ssd_fpn(f"{name}_fpn_keras", 640)
        yield _sized(f"{name}_fpn", f"{title} with FPN", 640, fpn)
    for size in (320, 640):
        lite = recipes.ssd_fpn("ssd_mobilenet_v2_fpn_keras", size, lite=True)
        yield _sized("ssd_mobilenet_v2_fpnlite", "SSD on MobileNet v2 with FPNLite", size, lite)
    name, title = "ssd_mobilenet_v2_pets_keras", "SSD on MobileNet v2 for Oxford-IIIT Pet"
    yield Model(name, name, title, (300, 300), recipes.ssd_pets())
    for depth in (50, 101, 152):
        name, title = f"ssd_resnet{depth}_v1_fpn", f"RetinaNet on ResNet-{depth}"
        for size in (640, 1024):
            yield _sized(name, title, size, recipes.ssd_fpn(f"{name}_keras", size))
    for number, shape in enumerate(_EFFICIENTDETS):
        name, title = f"efficientdet_d{number}", f"EfficientDet D{number}"
        yield _sized(name, title, shape[1], recipes.efficientdet(*shape))


def _rcnn_models() -> Iterator[Model]:
    for depth in (50, 101, 152):
        name, title = f"faster_rcnn_resnet{depth}_v1", f"Faster R-CNN on ResNet-{depth}"
        for size in (640, 1024):
            yield _sized(name, title, size, recipes.faster_rcnn(depth, size, size))
        # This size has a box for each class, so it is an architecture of its own.
        wide = f"{name}_800x1333"
        yield Model(wide, wide, title, (1333, 1333), recipes.faster_rcnn(depth, 800, 1333))
        yield _sized(f"{name}_fpn", f"{title} with FPN", 640, recipes.faster_rcnn_fpn(depth, 640))
    for kind, title, masks in (("faster", "Faster", False), ("mask", "Mask", True)):
        name, title = f"{kind}_rcnn_inception_resnet_v2", f"{title} R-CNN on Inception-ResNet v2"
        yield _sized(name, title, 1024, recipes.inception_rcnn(1024, masks))


def _yolo_models() -> Iterator[Model]:
    yield _sized("yolov3", "YOLOv3 on Darknet-53", 416, recipes.yolo("yolo_darknet53"))
    yield _sized("yolov3_tiny", "YOLOv3-tiny", 416, recipes.yolo("yolo_darknet_tiny"))
    for depth, hub_model in TIMM_RESNETS.items():
        name, title = f"yolov3_resnet{depth}", f"YOLOv3 on ImageNet ResNet-{depth}"
        yield _sized(name, title, 416, recipes.yolo(f"yolo_timm_resnet{depth}", hub_model))


def _center_net_models() -> Iterator[Model]:
    for depth in (18, 50):
        name, title = f"centernet_timm_resnet{depth}_fpn", f"CenterNet on ImageNet ResNet-{depth}"
        yield _sized(name, title, 512, recipes.pretrained_center_net(depth, 512))
    for short_name, backbone, extractor, sizes in (
        ("mobilenet_v2_fpn", "MobileNet v2 with FPN", "mobilenet_v2_fpn_sep_conv", [512]),
        ("resnet50_v1_fpn", "ResNet-50 with FPN", "resnet_v1_50_fpn", [512]),
        ("resnet101_v1_fpn", "ResNet-101 with FPN", "resnet_v1_101_fpn", [512]),
        ("resnet50_v2", "ResNet-50 v2", "resnet_v2_50", [512]),
        ("resnet101_v2", "ResNet-101 v2", "resnet_v2_101", [512]),
        ("hourglass104", "Hourglass-104", "hourglass_104", [512, 1024]),
    ):
        for suffix in ("",) if "resnet101" in short_name else ("", "_kpts"):
            name, title = f"centernet_{short_name}{suffix}", f"CenterNet on {backbone}"
            for size in sizes:
                yield _sized(name, title, size, recipes.center_net(extractor, size, bool(suffix)))
