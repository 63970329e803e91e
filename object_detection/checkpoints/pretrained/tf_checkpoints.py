"""Reads a backbone from a TensorFlow checkpoint, whether of a classifier or of a detector."""

from __future__ import annotations

import tensorflow as tf

from object_detection.checkpoints import matching
from object_detection.checkpoints.contents import Contents
from object_detection.checkpoints.pretrained.types import FileWeights, Target, Value


def read(prefix: str, target: Target) -> FileWeights:
    contents, wanted = Contents(prefix), set(map(id, target.variables))

    def keys_under(root: tf.train.Checkpoint) -> dict[int, str]:
        result = matching.match(contents, root)
        pairs = result.matched + result.mismatched
        return {id(pair.variable): pair.key for pair in pairs if id(pair.variable) in wanted}

    keys = max(map(keys_under, _roots(target)), key=len)
    values = {number: Value(key, contents.value(key)) for number, key in keys.items()}
    return FileWeights(values, sorted(set(contents.variable_keys) - set(keys.values())))


def _roots(target: Target) -> list[tf.train.Checkpoint]:
    """The ways in which programs have hung a backbone into a checkpoint."""
    under, backbone = tf.train.Checkpoint, target.backbone
    return [
        under(feature_extractor=backbone),
        under(model=target.model),
        under(model=under(_feature_extractor=under(classification_backbone=backbone))),
        under(model=backbone),
        under(**tf.train.TrackableView.children(backbone)),  # As Keras's save_weights does.
    ]
