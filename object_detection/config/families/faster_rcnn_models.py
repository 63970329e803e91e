"""The named and the tiny R-CNN models, and what `init` fits in them."""

from __future__ import annotations

from collections.abc import Iterator

from object_detection.config import recipes
from object_detection.config.families.family import DataFit, tiny_model
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import Recipe, block
from object_detection.protos.model_pb2 import DetectionModel


def named() -> Iterator[Model]:
    for depth in (50, 101, 152):
        name, title = f"faster_rcnn_resnet{depth}_v1", f"Faster R-CNN on ResNet-{depth}"
        for size in (640, 1024):
            yield square(name, title, size, _square_resnet(depth, size))
        # This size has a box for each class, so it is an architecture of its own.
        recipe = _two_stages(f"faster_rcnn_resnet{depth}_keras", recipes.padded(800, 1333), 2)
        yield Model(f"{name}_800x1333", f"{name}_800x1333", title, (1333, 1333), recipe)
        yield square(f"{name}_fpn", f"{title} with FPN", 640, _resnet_fpn(depth, 640))
    for kind, title, masks in (("faster", "Faster", False), ("mask", "Mask", True)):
        name, title = f"{kind}_rcnn_inception_resnet_v2", f"{title} R-CNN on Inception-ResNet v2"
        yield square(name, title, 1024, _inception(1024, masks))


def fit(recipe: Recipe, data: DataFit) -> Recipe:
    return {"max_detections": max(int(recipe["max_detections"]), data.detection_limit)}


def tiny_mask_rcnn() -> DetectionModel:
    model = tiny_model("faster_rcnn")
    model.faster_rcnn.number_of_stages = 3
    predictor = model.faster_rcnn.second_stage_box_predictor.mask_rcnn_box_predictor
    predictor.predict_instance_masks, predictor.mask_prediction_conv_depth = True, 16
    return model


def steady_loss(model: DetectionModel) -> None:
    """Rounding would change which proposals are chosen, and the loss by half.

    So each of the 16x16 anchors gives one, close to itself, and the second stage takes them all.
    """
    config = model.faster_rcnn
    config.first_stage_anchor_generator.multiscale_anchor_generator.scales_per_octave = 1
    initializer = config.first_stage_box_predictor_conv_hyperparams.initializer
    initializer.random_normal_initializer.stddev = 0.01
    config.first_stage_nms_iou_threshold = 1.0
    config.first_stage_max_proposals = config.second_stage_batch_size = 256
    config.second_stage_balance_fraction = 0.125


def _two_stages(extractor: str, resizer: str, batch_size: int) -> Recipe:
    return {
        **recipes.training(batch_size, [recipes.FLIP]),
        "family": "faster_rcnn",
        "model": recipes.template("faster_rcnn"),
        "extractor": extractor,
        "resizer": resizer,
        "anchors": block(
            "grid_anchor_generator", "scales: [0.25, 0.5, 1, 2]", "aspect_ratios: [0.5, 1, 2]"
        ),
        "crop_size": 14,
        "pool_size": 2,
        "max_detections": 100,
        "clipping": "gradient_clipping_by_norm: 10",
    }


def _square_resnet(depth: int, size: int) -> Recipe:
    """These train the backbone's batch norm, and share one box among the classes."""
    resizer = recipes.fixed_shape(size, size) if size == 1024 else recipes.padded(size, size)
    return _two_stages(f"faster_rcnn_resnet{depth}_keras", resizer, batch_size=4) | {
        "extractor_extras": "batch_norm_trainable: true",
        "clip_anchors": "clip_anchors_to_image: true",
        "predictor_fields": "share_box_across_classes: true",
        "max_detections": 300,
    }


def _resnet_fpn(depth: int, size: int) -> Recipe:
    return _square_resnet(depth, size) | {
        "extractor": f"faster_rcnn_resnet{depth}_fpn_keras",
        "extractor_extras": recipes.lines(
            "batch_norm_trainable: true\nfpn { min_level: 2 max_level: 6 }",
            recipes.OWN_HYPERPARAMS,
            block("conv_hyperparams", recipes.hyperparams(recipes.TRUNCATED_NORMAL, 4e-4)),
        ),
        "norm_decay": 0.997,
        "anchors": recipes.pyramid_anchors(2, 6, 2, "normalize_coordinates: false"),
        "predictor_fields": "",
    }


def _inception(size: int, masks: bool) -> Recipe:
    resizer = recipes.fixed_shape(size, size)
    recipe = _two_stages("faster_rcnn_inception_resnet_v2_keras", resizer, batch_size=2)
    recipe |= {"crop_size": 17, "pool_size": 1}
    if not masks:
        return recipe
    return recipe | {
        "extra_output": "masks",
        "stages": "number_of_stages: 3  # The third predicts masks.\nresize_masks: false",
        "predictor_fields": recipes.template("mask_head"),
        "mask_loss": "second_stage_mask_prediction_loss_weight: 4",
        "reader_extras": "load_instance_masks: true\nmask_type: PNG_MASKS",
        "eval_extras": 'metrics_set: "coco_mask_metrics"',
    }
