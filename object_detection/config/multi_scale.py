"""The image resizers between which `train_config.multi_scale` draws."""

from __future__ import annotations

from object_detection.config import families
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.core.wording import width_by_height
from object_detection.protos.image_resizer_pb2 import ImageResizer
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.train_pb2 import MultiScale

FIELD = "train_config.multi_scale"

_MAX_SIZES = 64
_SIDES = {
    "fixed_shape_resizer": ("height", "width"),
    "keep_aspect_ratio_resizer": ("min_dimension", "max_dimension"),
}


def resizers(pipeline: TrainEvalPipelineConfig) -> list[ImageResizer]:
    """The model's resizer at each size, smallest first."""
    config = pipeline.train_config.multi_scale
    if families.capabilities(pipeline.model).needs_one_size:
        raise InputError(
            "This model needs one input size.",
            place=FIELD,
            fix="Remove the block. The augmentation `random_affine` varies the size of objects.",
        )
    resizer = families.block(pipeline.model).image_resizer
    kind = resizer.WhichOneof("image_resizer_oneof")
    if kind not in _SIDES:
        raise InputError(
            f"The model's {kind or 'image_resizer'} has no size that could change.",
            place=FIELD,
            fix=f"Use {' or '.join(_SIDES)}, or remove the block.",
        )
    return [_at_size(resizer, kind, size, config.size_step) for size in _sizes(config)]


def describe(resizer: ImageResizer) -> str:
    """Such as "416x320", with the width first."""
    if size := pipelines.input_size(resizer):
        return width_by_height(width=size[1], height=size[0])
    return f"up to {resizer.keep_aspect_ratio_resizer.max_dimension}"


def _sizes(config: MultiScale) -> range:
    low, high, step = config.min_size, config.max_size, config.size_step
    if not (low and step and config.every_n_steps):
        fix = "Give min_size, size_step and every_n_steps values above 0."
    elif low > high:
        fix = "Lower min_size or raise max_size."
    elif (high - low) % step:
        reached = range(low, high, step)[-1]
        fix = f"Make max_size a whole number of steps from min_size, such as {reached}."
    elif (high - low) // step >= _MAX_SIZES:
        fix = f"Raise size_step, so that there are at most {_MAX_SIZES} sizes."
    else:
        return range(low, high + 1, step)
    problem = (
        f"The sizes run from {low} to {high} by {step}, for {config.every_n_steps} steps each."
    )
    raise InputError(problem, place=FIELD, fix=fix)


def _at_size(resizer: ImageResizer, kind: str, size: int, step: int) -> ImageResizer:
    """The longer side becomes `size`. The other keeps its proportion, to the nearest `step`."""
    changed = ImageResizer()
    changed.CopyFrom(resizer)
    block = getattr(changed, kind)
    sides = {name: getattr(block, name) for name in _SIDES[kind]}
    longer = max(*sides.values(), 1)
    for name, side in sides.items():
        rounded = max(round(side / longer * size / step), 1) * step
        setattr(block, name, size if side == longer else min(rounded, size))
    return changed
