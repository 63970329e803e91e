"""The largest sizes that a config may ask for. docs/fields.md shows them.

They are far above real use. A slip such as a doubled digit is then refused at once, where building
the model would go on until memory runs out.
"""

from __future__ import annotations

from collections.abc import Iterator

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from object_detection.config import schema
from object_detection.core.errors import InputError, raise_together

MAX_CLASSES = 30_000
MAX_KEYPOINTS = 10_000
RENUMBER = "Number the classes from 1 without gaps, and set `num_classes` to the largest id."


def _each(limit: int, names: str) -> dict[str, int]:
    return dict.fromkeys(names.split(), limit)


# By `Message.field`, or by the field's name where it means the same in every message.
_LARGEST_VALUES = {
    "num_classes": MAX_CLASSES,
    "num_keypoints": MAX_KEYPOINTS,
    **_each(
        32_768,
        """height width min_dimension max_dimension size_threshold multiple pad_to_multiple
        output_size output_height output_width new_height new_width target_height target_width
        min_image_height min_image_width max_image_height max_image_width max_height_padding
        max_width_padding max_border max_patch_size MultiScale.min_size MultiScale.max_size
        feedforward_size""",
    ),
    **_each(
        8192,
        """depth min_depth max_depth num_filters additional_layer_depth mask_prediction_conv_depth
        first_stage_box_predictor_depth num_additional_channels dim pixel_embedding_dim
        num_init_channels hidden_size stem_channels stage_channels stage_inner_channels encoder_size
        fusion_size quality_size projector_size num_queries denoising_queries
        Dinov2Sizes.image_size""",
    ),
    **_each(
        2048,
        """initial_crop_size crop_height crop_width mask_height mask_width mask_size
        postprocess_crop_size num_bins""",
    ),
    **_each(
        100,
        """num_layers num_layers_before_predictor num_iterations mask_prediction_num_conv_layers
        kernel_size kernel_sizes first_stage_box_predictor_kernel_size first_stage_atrous_rate
        maxpool_kernel_size peak_max_pool_kernel_size offset_peak_radius num_spatial_bins_height
        num_spatial_bins_width box_code_size scales_per_octave stage_blocks stage_layers
        sampling_points fusion_blocks projector_blocks quality_layers query_groups num_windows
        mlp_ratio Dinov2Sizes.patch_size""",
    ),
    **_each(16, "min_level max_level depth_multiplier"),
    **_each(65_536, "batch_size gradient_accumulation_steps max_black_patches num_scales"),
    **_each(
        1_000_000,
        """max_total_detections max_detections_per_class max_box_predictions max_detections
        first_stage_max_proposals first_stage_minibatch_size second_stage_batch_size
        num_candidates_per_keypoint anchors_per_object InputReader.max_number_of_boxes""",
    ),
}
_LONGEST_LISTS = _each(
    100,
    """aspect_ratios scales widths heights num_filters kernel_sizes data_augmentation_options
    eval_input_reader keypoint_estimation_task""",
)


def largest_value(field: FieldDescriptor) -> int | None:
    return _LARGEST_VALUES.get(schema.key_of(field)) or _LARGEST_VALUES.get(field.name)


def longest_list(field: FieldDescriptor) -> int | None:
    return _LONGEST_LISTS.get(field.name) if schema.is_repeated(field) else None


def require_within(message: Message, prefix: str = "") -> None:
    raise_together(list(excesses(message, prefix)))


def excesses(message: Message, prefix: str = "") -> Iterator[InputError]:
    """An error for each value or list below `message` that is past its limit."""
    for field, value in message.ListFields():
        if schema.is_map(field):
            continue
        place = prefix + field.name
        values = value if schema.is_repeated(field) else [value]
        if (longest := longest_list(field)) and len(values) > longest:
            problem = f"It has {len(values):,} entries; the limit is {longest}."
            yield InputError(problem, place=place, fix="Remove some.")
        elif field.message_type:
            for index, block in enumerate(values):
                yield from excesses(block, place + (f"[{index}]." if len(values) > 1 else "."))
        else:
            limit = largest_value(field)
            if limit and max(values) > limit:
                problem = f"The value is {max(values):,}; the limit is {limit:,}."
                fix = RENUMBER if field.name == "num_classes" else "Lower it."
                yield InputError(problem, place=place, fix=fix)
