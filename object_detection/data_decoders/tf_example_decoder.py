"""Decodes single records."""

from __future__ import annotations

import os

import tensorflow as tf

from object_detection.builders import reader_builder
from object_detection.compat import batches
from object_detection.protos import input_reader_pb2

__all__ = ["TfExampleDecoder"]


class TfExampleDecoder:
    """The arguments mean what the `InputReader` fields of the same names do.

    `use_display_name`, `dct_method` and `use_keypoint_label_map` have no effect.
    """

    def __init__(
        self,
        load_instance_masks: bool = False,
        instance_mask_type: input_reader_pb2.InstanceMaskType = input_reader_pb2.NUMERICAL_MASKS,
        label_map_proto_file: str | os.PathLike[str] | None = None,
        use_display_name: bool = False,
        dct_method: str = "",
        num_keypoints: int = 0,
        num_additional_channels: int = 0,
        load_multiclass_scores: bool = False,
        load_context_features: bool = False,
        expand_hierarchy_labels: bool = False,
        load_dense_pose: bool = False,
        load_track_id: bool = False,
        load_keypoint_depth_features: bool = False,
        use_keypoint_label_map: bool = False,
    ) -> None:
        reader = input_reader_pb2.InputReader(
            load_instance_masks=load_instance_masks,
            mask_type=instance_mask_type,
            label_map_path=os.fspath(label_map_proto_file or ""),
            num_keypoints=num_keypoints,
            num_additional_channels=num_additional_channels,
            load_multiclass_scores=load_multiclass_scores,
            load_context_features=load_context_features,
            expand_labels_hierarchy=expand_hierarchy_labels,
            load_dense_pose=load_dense_pose,
            load_track_id=load_track_id,
            load_keypoint_depth_features=load_keypoint_depth_features,
        )
        self._decoder = reader_builder.build_decoder(reader)

    def decode(self, tf_example_string_tensor: tf.Tensor) -> dict[str, tf.Tensor]:
        """One serialised `tf.train.Example`, as a dict under `InputDataFields` keys."""
        return batches.decode_record(self._decoder, tf_example_string_tensor)
