"""The base class of users' own CenterNet feature extractors, and how a detector runs them."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.compat.users_code import UsersFeatures
from object_detection.core.errors import InputError
from object_detection.core.layer import HostLayer
from object_detection.nn.extractor import Standardize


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
        return Standardize(self._channel_means, self._channel_stds, self._bgr_ordering)(inputs)


class UsersCenterNetFeatures(UsersFeatures):
    """A `CenterNetFeatureExtractor` as the features of a detector."""

    def __init__(self, extractor: CenterNetFeatureExtractor, image_shape: list[int]) -> None:
        place = type(extractor).__name__
        for name in ("out_stride", "num_feature_outputs"):
            if not hasattr(extractor, name):
                raise InputError(f"It has no `{name}`.", place=place, fix="Add that property.")
        super().__init__(extractor, image_shape)
        self.stride, count = extractor.out_stride, extractor.num_feature_outputs
        wanted = [side / self.stride for side in image_shape[:2]]
        sizes = [shape[1:3].as_list() for shape in self.map_shapes]
        if len(sizes) != count or any(
            abs(side - due) >= 1 for size in sizes for side, due in zip(size, wanted, strict=True)
        ):
            raise InputError(
                f"An image of {image_shape[:2]} gives maps of {sizes}, but `num_feature_outputs` "
                f"is {count} and `out_stride` is {self.stride}.",
                place=place,
                fix="Return that many maps, each that many times smaller than the image.",
            )
