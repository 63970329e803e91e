"""The public faces of CenterNet: the model, and users' own feature extractors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from object_detection.checkpoints.layouts.tree import Layout
from object_detection.compat.extractor import FeatureExtractor
from object_detection.compat.family_model import FamilyModel, no_autograph
from object_detection.compat.users_code import UsersLayer, as_written
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.core.layer import HostLayer
from object_detection.detectors.centernet.detector import CenterNet, CenterNetPredictions
from object_detection.nn.extractor import ChannelStep

_WHOLE_NUMBERS = ("detection_classes", "num_detections", "detection_masks")


class CenterNetMetaArch(FamilyModel):
    """What `model_builder.build` returns for CenterNet."""

    _detector: CenterNet

    def __init__(
        self, detector: CenterNet, layout: Layout, is_training: bool, returns_maps: bool = False
    ) -> None:
        """With `returns_maps`, `postprocess` passes on its arguments too."""
        super().__init__(detector, layout, is_training)
        self._stride = detector.stride
        self._returns_maps = returns_maps
        if isinstance(self._feature_extractor, FeatureExtractor):
            self._feature_extractor.out_stride = detector.stride
            self._feature_extractor.num_feature_outputs = len(detector.extractor.out_channels)

    def _prediction_dict(self, predictions: CenterNetPredictions) -> dict[str, Any]:
        return {
            "preprocessed_inputs": predictions.images,
            "extracted_features": list(predictions.features),
            **{name: _Maps(maps, predictions.features) for name, maps in predictions.maps.items()},
        }

    def _predictions(self, prediction_dict: dict[str, Any]) -> CenterNetPredictions:
        maps = {name: prediction_dict[name] for name in self._detector.heads}
        return CenterNetPredictions(
            prediction_dict.get("preprocessed_inputs"),
            _Maps.common_source(list(maps.values())),
            {name: [tf.cast(x, tf.float32) for x in row] for name, row in maps.items()},
        )

    @no_autograph
    def postprocess(
        self, prediction_dict: dict[str, Any], true_image_shapes: tf.Tensor, **params: Any
    ) -> dict[str, tf.Tensor]:
        found = super().postprocess(prediction_dict, true_image_shapes)
        found |= {key: tf.cast(found[key], tf.int32) for key in _WHOLE_NUMBERS if key in found}
        if self._returns_maps:
            found |= {**prediction_dict, "true_image_shapes": true_image_shapes}
        return found


class _Maps(list[tf.Tensor]):
    """A head's maps, which know the features that they came from until a script changes them."""

    def __init__(self, maps: Sequence[tf.Tensor] = (), features: Sequence[tf.Tensor] = ()) -> None:
        super().__init__(maps)
        self._as_predicted, self._features = list(self), features

    @staticmethod
    def common_source(rows: Sequence[Sequence[tf.Tensor]]) -> list[tf.Tensor]:
        """The features, if every row is just as one call of `predict` left it."""
        features = getattr(rows[0], "_features", ())
        untouched = all(
            isinstance(row, _Maps)
            and row._features is features
            and list(map(id, row)) == list(map(id, row._as_predicted))
            for row in rows
        )
        return list(features) if untouched else []


class CenterNetFeatureExtractor(HostLayer):
    """The base class of your own CenterNet feature extractor.

    Define `call`, which turns [B, H, W, 3] into a list of `num_feature_outputs` maps
    [B, H / out_stride, W / out_stride, c], and those two properties.
    """

    def __init__(
        self,
        name: str | None = None,
        channel_means: Sequence[float] | None = (0.0, 0.0, 0.0),
        channel_stds: Sequence[float] | None = (1.0, 1.0, 1.0),
        bgr_ordering: bool = False,
    ) -> None:
        super().__init__(name=name)
        self._channel_means = tuple(map(float, () if channel_means is None else channel_means))
        self._channel_stds = tuple(map(float, () if channel_stds is None else channel_stds))
        self._bgr_ordering = bgr_ordering

    def preprocess(self, inputs: tf.Tensor) -> tf.Tensor:
        """Takes resized RGB [B, H, W, 3] in 0..255, and applies the config's channel settings."""
        return ChannelStep(self._bgr_ordering, self._channel_means, self._channel_stds)(inputs)


class UsersCenterNetFeatures(UsersLayer):
    """A `CenterNetFeatureExtractor` as the features of a detector."""

    def __init__(self, extractor: CenterNetFeatureExtractor, image_shape: list[int]) -> None:
        super().__init__(extractor)
        place = type(extractor).__name__
        for name in ("out_stride", "num_feature_outputs"):
            if not hasattr(extractor, name):
                raise InputError(f"It has no `{name}`.", place=place, fix="Add that property.")
        maps = self.probe([1, *image_shape])
        self.stride, count = extractor.out_stride, extractor.num_feature_outputs
        wanted = [side / self.stride for side in image_shape[:2]]
        sizes = [x.shape[1:3].as_list() for x in maps]
        if len(sizes) != count or any(
            abs(side - due) >= 1 for size in sizes for side, due in zip(size, wanted, strict=True)
        ):
            raise InputError(
                f"An image of {image_shape[:2]} gives maps of {sizes}, but `num_feature_outputs` "
                f"is {count} and `out_stride` is {self.stride}.",
                place=place,
                fix="Return that many maps, each that many times smaller than the image.",
            )
        self.out_channels = [x.shape[-1] for x in maps]

    def normalize(self, images: tf.Tensor) -> tf.Tensor:
        return as_written(self.keras_layer.preprocess, images)

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        return tf.nest.flatten(super().__call__(images, mode))
