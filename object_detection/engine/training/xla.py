"""Whether a run's step is compiled with XLA."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from object_detection.core.detector import Detector
from object_detection.core.log import logger
from object_detection.engine.training.devices import Devices
from object_detection.nn import layers


def is_usable(model: Any, detector: Detector, devices: Devices) -> bool:
    """Says why, if `use_xla` must give way. It changes only the speed, and the norms the result."""
    if devices.replicas == 1 or not _has_synchronized_norms(model, detector):
        return True
    logger.warning(
        "use_xla has no effect: a synchronised batch norm exchanges statistics between the %d"
        " devices, which a compiled step cannot do. To compile it, turn sync_batch_norm off.",
        devices.replicas,
    )
    return False


def _has_synchronized_norms(model: Any, detector: Detector) -> bool:
    ours, holders = [], [model]
    if isinstance(detector, layers.Module):
        ours = detector.layers()
        holders = [layer.trackable() for layer in ours]
    if any(isinstance(n, layers.BatchNorm) and n.synchronized and not n.frozen for n in ours):
        return True
    return any(
        getattr(layer, "synchronized", False) and getattr(layer, "trainable", True)
        for holder in holders
        if holder is not None
        for layer in tf.train.TrackableView(holder).descendants()
    )
