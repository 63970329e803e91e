"""SSD's anchor-free models: one prediction for each cell of a narrow pyramid."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from object_detection.config import recipes
from object_detection.config.backbones import ExtractorType
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import FLIP, Recipe, block

_OUTPUT_SIZE = "output_height: $input_height output_width: $input_width  # As in image_resizer."
_JITTER = block("random_affine", _OUTPUT_SIZE, "min_scale: 0.7 max_scale: 1.3")
_STEPS = [FLIP, _JITTER, "random_color_jitter {}"]
_MOSAIC = block(
    "random_mosaic",
    "min_scale: $mosaic_min_scale max_scale: $mosaic_max_scale",
    "probability: 0.7 off_for_last_fraction: 0.25",
)

# The two ImageNet ResNets lack these, as a released name keeps its network and its config.
_QUICK_LEARNING: Recipe = {
    **recipes.training(16, [*_STEPS, _MOSAIC], adam_rate=0.004),
    "optimizer_fields": 'muon_variables: "FeatureMaps|PredictionTower"  # The new hidden layers.',
    "pyramid_fields": " normalize_projections: true",
    "box_coder": "distribution_box_coder {}",
    "mosaic_min_scale": 1,
    "mosaic_max_scale": 1,
    "crowding": 2,  # A mosaic may hold more objects than any one image.
    "most_side_on_cpu": 352,
}
_MASKS: Recipe = _QUICK_LEARNING | recipes.MASKS | {"mask_head": "prototype_masks {}"}

# The backbone's title, the extractor, the input size, the pyramid's width, and other settings.
_MODELS: dict[str, tuple[str, str, int, int, Recipe]] = {
    "resnet18": ("ImageNet ResNet-18", "ssd_timm_resnet18_fpn", 320, 64, {}),
    "resnet50": ("ImageNet ResNet-50", "ssd_timm_resnet50_fpn", 512, 128, {}),
    **{
        name: (f"ImageNet MobileNet v3 {size}", name, 320, 64, _QUICK_LEARNING)
        for name, size in (("mobilenet_v3_small", "Small"), ("mobilenet_v3_large", "Large"))
    },
    "masks": ("ImageNet MobileNet v3 Large", "mobilenet_v3_large", 320, 64, _MASKS),
    "dinov2_small": ("DINOv2 small", "dinov2_small", 320, 64, _QUICK_LEARNING),
    "dinov2_base": ("DINOv2 base", "dinov2_base", 512, 128, _QUICK_LEARNING),
}


def named_models(extractors: Mapping[str, ExtractorType]) -> Iterator[Model]:
    for name, (title, extractor, size, width, settings) in _MODELS.items():
        recipe = _recipe(extractor, size, width) | settings
        weights = extractors[extractor].backbone.pretrained
        yield square(f"anchorfree_{name}", f"Anchor-free SSD on {title}", size, recipe, weights)
    imagenet = extractors["timm_resnet50"].backbone.pretrained
    coco = imagenet and imagenet._replace(hub_model="facebook/detr-resnet-50", rate=0.025)
    recipe = _recipe("timm_resnet50", 512, 64) | _QUICK_LEARNING
    title = "Anchor-free SSD on the ResNet-50 that DETR trained on COCO"
    yield square("anchorfree_coco_resnet50", title, 512, recipe | {"least_side_on_cpu": 288}, coco)
    recipe = _recipe("timm_resnet50", 192, 64) | _QUICK_LEARNING | {"least_side_on_cpu": 192}
    yield square("anchorfree_closeup", f"{title}, for large objects", 192, recipe, coco)


def _recipe(extractor: str, size: int, width: int) -> Recipe:
    return {
        **recipes.training(16, _STEPS, adam_rate=0.004),
        "family": "ssd",
        "model": recipes.template("anchor_free"),
        "extractor": extractor,
        "resizer": recipes.fixed_shape(size, size),
        "fits_size": True,
        "input_height": size,
        "input_width": size,
        "adam_rate": 0.002,
        "width": width,
        "min_level": 3,
        "max_level": 5,
        "pyramid_fields": "",
        "anchor_scale": 4,
        "box_coder": "distance_box_coder { distance_scale: 2 }",
        "clipping": "gradient_clipping_by_norm: 10",
    }
