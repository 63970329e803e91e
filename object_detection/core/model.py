"""The public base class of detection models."""

from __future__ import annotations

import abc
from collections.abc import Mapping, Sequence

import tensorflow as tf

from object_detection.core.layer import HostLayer

# What `predict` returns. A list has a tensor for each feature map.
PredictionDict = dict[str, tf.Tensor | list[tf.Tensor]]
_Tensors = Sequence[tf.Tensor] | None
_Fields = dict[str, Sequence[tf.Tensor] | tf.Tensor]

# The arguments of `provide_groundtruth` whose field is not simply their middle word or words.
_FIELD_OF_ARGUMENT = {
    "groundtruth_dp_num_points_list": "densepose_num_points",
    "groundtruth_dp_part_ids_list": "densepose_part_ids",
    "groundtruth_dp_surface_coords_list": "densepose_surface_coords",
    "groundtruth_area_list": "groundtruth_area",
}


class _Provided:
    """Ground truth by replica, as mirrored replicas share one model. Checkpoints skip it."""

    def __init__(self) -> None:
        self._by_replica: dict[int, _Fields] = {}

    def get(self) -> _Fields:
        return self._by_replica.get(_replica(), self._by_replica.get(0, {}))

    def set(self, fields: _Fields) -> None:
        self._by_replica[_replica()] = fields


def _replica() -> int:
    context = tf.distribute.get_replica_context()
    if context is None or context.num_replicas_in_sync == 1:
        return 0
    return int(tf.get_static_value(context.replica_id_in_sync_group) or 0)


class DetectionModel(HostLayer, metaclass=abc.ABCMeta):
    """A detector in four steps: `preprocess`, `predict`, then `loss` or `postprocess`.

    Boxes are `[ymin, xmin, ymax, xmax]` in 0..1, and classes count from 0.
    """

    def __init__(self, num_classes: int) -> None:
        super().__init__()
        self._num_classes = num_classes
        self._provided = _Provided()

    @property
    def num_classes(self) -> int:
        return self._num_classes

    @abc.abstractmethod
    def preprocess(self, inputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """RGB [B, h, w, 3] in 0..255 to images [B, H, W, 3] and unpadded shapes, int32 [B, 3]."""

    @abc.abstractmethod
    def predict(
        self, preprocessed_inputs: tf.Tensor, true_image_shapes: tf.Tensor, **side_inputs: tf.Tensor
    ) -> PredictionDict:
        """Runs the network. The result goes to `loss` or `postprocess`."""

    @abc.abstractmethod
    def postprocess(
        self, prediction_dict: PredictionDict, true_image_shapes: tf.Tensor, **params: object
    ) -> dict[str, tf.Tensor]:
        """Detections, best first, relative to the unpadded image.

        At least `detection_boxes` [B, D, 4], `detection_scores` [B, D], `detection_classes`
        [B, D] and `num_detections` [B].
        """

    @abc.abstractmethod
    def loss(
        self, prediction_dict: PredictionDict, true_image_shapes: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Weighted scalar losses against the provided ground truth, without regularisation."""

    @abc.abstractmethod
    def regularization_losses(self) -> list[tf.Tensor]:
        """Scalars to add to the loss."""

    @abc.abstractmethod
    def restore_from_objects(
        self, fine_tune_checkpoint_type: str = "detection"
    ) -> dict[str, tf.Module | tf.train.Checkpoint]:
        """The objects to fill from a checkpoint of this type, by their names in it."""

    @abc.abstractmethod
    def restore_map(
        self,
        fine_tune_checkpoint_type: str = "detection",
        load_all_detection_checkpoint_vars: bool = False,
    ) -> dict[str, tf.Variable]:
        """For TensorFlow 1 checkpoints. Nothing here calls it."""

    @abc.abstractmethod
    def updates(self) -> list[tf.Operation]:
        """For TensorFlow 1 graphs. Nothing here calls it."""

    @staticmethod
    def get_side_inputs(features: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        """The entries of `features` that `predict` takes as keywords."""
        return {}

    def call(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs, shapes = self.preprocess(images)
        return self.postprocess(self.predict(inputs, shapes), shapes)

    def provide_groundtruth(
        self,
        groundtruth_boxes_list: Sequence[tf.Tensor],
        groundtruth_classes_list: Sequence[tf.Tensor],
        groundtruth_masks_list: _Tensors = None,
        groundtruth_mask_weights_list: _Tensors = None,
        groundtruth_keypoints_list: _Tensors = None,
        groundtruth_keypoint_visibilities_list: _Tensors = None,
        groundtruth_dp_num_points_list: _Tensors = None,
        groundtruth_dp_part_ids_list: _Tensors = None,
        groundtruth_dp_surface_coords_list: _Tensors = None,
        groundtruth_track_ids_list: _Tensors = None,
        groundtruth_temporal_offsets_list: _Tensors = None,
        groundtruth_track_match_flags_list: _Tensors = None,
        groundtruth_weights_list: _Tensors = None,
        groundtruth_confidences_list: _Tensors = None,
        groundtruth_is_crowd_list: _Tensors = None,
        groundtruth_group_of_list: _Tensors = None,
        groundtruth_area_list: _Tensors = None,
        is_annotated_list: _Tensors = None,
        groundtruth_labeled_classes: _Tensors = None,
        groundtruth_verified_neg_classes: _Tensors = None,
        groundtruth_not_exhaustive_classes: _Tensors = None,
        groundtruth_keypoint_depths_list: _Tensors = None,
        groundtruth_keypoint_depth_weights_list: _Tensors = None,
        groundtruth_image_classes: _Tensors = None,
        training_step: tf.Tensor | int | None = None,
    ) -> None:
        """Sets what `loss` compares with: lists with one tensor for each image.

        Boxes are [n, 4], classes one-hot [n, C], masks [n, H, W], keypoints [n, K, 2] and
        weights [n]. Each call replaces the one before.
        """
        given = {name: value for name, value in locals().items() if name != "self"}
        self._provided.set({_field(k): value for k, value in given.items() if value is not None})

    def groundtruth_has_field(self, field: str) -> bool:
        return field in self._provided.get()

    def groundtruth_lists(self, field: str) -> Sequence[tf.Tensor]:
        """The list that was provided for a `BoxListFields` name."""
        if not self.groundtruth_has_field(field):
            raise RuntimeError(f"No ground truth `{field}` was given to provide_groundtruth.")
        return self._provided.get()[field]

    @property
    def training_step(self) -> tf.Tensor | int:
        if not self.groundtruth_has_field("training_step"):
            raise ValueError("No `training_step` was given to provide_groundtruth.")
        return self._provided.get()["training_step"]


def _field(argument: str) -> str:
    if argument in _FIELD_OF_ARGUMENT or not argument.endswith("_list"):
        return _FIELD_OF_ARGUMENT.get(argument, argument)
    return argument.removeprefix("groundtruth_").removesuffix("_list")
