"""A preprocessor_config.json of `transformers`."""

from __future__ import annotations

import re
from typing import NamedTuple

from object_detection.config.families.detr.hub_settings import Settings
from object_detection.protos import image_resizer_pb2 as pb
from object_detection.protos.detr_pb2 import Detr

_BILINEAR = 2  # Pillow's number for it.
_SHORT_SIDE, _LONG_SIDE = 800, 1333


class _Processor(NamedTuple):
    """What a class of that library does unless the file says otherwise."""

    method: pb.ResizeType
    normalizes_and_pads: bool
    side: int | None  # Without one, it keeps the aspect ratio.


_DETR = _Processor(pb.ANTIALIASED_BILINEAR, True, None)
_PROCESSORS = {
    "Detr": _DETR,
    "DeformableDetr": _DETR,
    "ConditionalDetr": _DETR,
    "RTDetr": _Processor(pb.ANTIALIASED_BILINEAR, False, 640),
    "RfDetr": _Processor(pb.CENTERED_BILINEAR, True, None),
}
_USUAL = {"original": "Detr", "d_fine": "RTDetr", "rf_detr": "RfDetr"}


def read_into(block: Detr, given: Settings) -> None:
    """Sets the resizer and the normalisation of `block`."""
    processor = _processor(given, _USUAL[block.WhichOneof("architecture") or ""])
    given.require(do_resize=True, resample=_BILINEAR, do_center_crop=False)
    # For annotations, or for the form in which that library takes and returns images.
    given.ignore(
        """format do_convert_annotations return_segmentation_masks processor_class data_format
        input_data_format device return_tensors disable_grouping do_convert_rgb default_to_square
        crop_size _valid_processor_keys max_size pad_and_return_pixel_mask use_fast"""
    )
    _read_resizer(block, given, processor)
    scale = given.get("rescale_factor", 1 / 255)
    means = given.numbers("image_mean", [0.485, 0.456, 0.406], 3)
    stds = given.numbers("image_std", [0.229, 0.224, 0.225], 3)
    if not given.get("do_normalize", processor.normalizes_and_pads):
        means, stds = [0.0] * 3, [1.0] * 3
    if not given.get("do_rescale", True):
        scale = 1.0
    if scale <= 0:
        raise given.refusal("rescale_factor", "above 0")
    block.feature_extractor.channel_means[:] = [mean / scale for mean in means]
    block.feature_extractor.channel_stds[:] = [std / scale for std in stds]


def _processor(given: Settings, usual: str) -> _Processor:
    given.ignore("feature_extractor_type")
    key = "image_processor_type" if given.raw("image_processor_type") else "feature_extractor_type"
    name = re.sub("(ImageProcessor|FeatureExtractor)(Fast|Pil)?$", "", given.get(key, usual))
    if name not in _PROCESSORS:
        raise given.refusal(key, f"{usual}ImageProcessor")
    return _PROCESSORS[name]


def _read_resizer(block: Detr, given: Settings, processor: _Processor) -> None:
    size, resizer = _size(given, processor), block.image_resizer
    pads = given.get("do_pad", processor.normalizes_and_pads)
    padded = _sides(given.part("pad_size"))
    if size.keys() == {"height", "width"}:
        resizer.fixed_shape_resizer.MergeFrom(
            pb.FixedShapeResizer(
                height=size["height"], width=size["width"], resize_method=processor.method
            )
        )
        if pads and padded not in ({}, size):
            raise given.refusal("pad_size", "null, or equal to `size`")
        _require_whole_cells(block, given, size)
        return
    kept = resizer.keep_aspect_ratio_resizer
    if size.keys() == {"shortest_edge", "longest_edge"}:
        kept.max_dimension, kept.rounding = size["longest_edge"], kept.LONG_SIDE_DOWN
        kept.min_dimension = min(size.values())
    elif size.keys() == {"max_height", "max_width"} and len(set(size.values())) == 1:
        kept.min_dimension = kept.max_dimension = size["max_height"]
        kept.rounding = kept.BOTH_DOWN
    else:
        raise given.refusal("size", "a height and width, two edges, or two equal maxima")
    kept.resize_method = processor.method
    if pads and padded:
        if padded != {"height": kept.max_dimension, "width": kept.max_dimension}:
            raise given.refusal("pad_size", f"null, or a square of {kept.max_dimension}")
        _require_whole_cells(block, given, padded)
        kept.pad_to_max_dimension = True
    elif not block.HasField("original"):
        raise given.refusal("size", "a height and width, or comes with a `pad_size`")


def _require_whole_cells(block: Detr, given: Settings, size: dict[str, int]) -> None:
    """At other sizes we would not compute what `transformers` does.

    We pad to whole cells and windows, and it does not. Its windows also mix up an oblong's rows.
    """
    multiple, sizes = 32 if block.HasField("d_fine") else 1, block.feature_extractor.dinov2
    if block.HasField("rf_detr"):
        multiple = max(sizes.patch_size * sizes.num_windows, 1)
        if sizes.num_windows > 1 and size["height"] != size["width"]:
            raise given.refusal("size", "a square")
    if any(side % multiple for side in size.values()):
        raise given.refusal("size", f"a multiple of {multiple}")


def _size(given: Settings, processor: _Processor) -> dict[str, int]:
    """Older files have a number for the short side, and `max_size` for the long one."""
    if isinstance(given.raw("size"), dict):
        return _sides(given.part("size"))
    if isinstance(given.raw("size"), list):
        return dict(zip(("height", "width"), given.numbers("size", [0], 2), strict=True))
    if processor.side:
        return dict.fromkeys(("height", "width"), given.get("size", processor.side))
    short, long = given.get("size", _SHORT_SIDE), given.get("max_size", _LONG_SIDE)
    return {"shortest_edge": short, "longest_edge": long}


def _sides(given: Settings) -> dict[str, int]:
    return {key: given.get(key, 0) for key in given.present()}
