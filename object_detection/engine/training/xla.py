"""Whether a run's step is compiled with XLA."""

from __future__ import annotations

import tensorflow as tf

from object_detection.core.detector import Detector
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.engine.training import variable_groups
from object_detection.engine.training.devices import Devices
from object_detection.nn import layers


def is_usable(model: DetectionModel, detector: Detector, devices: Devices) -> bool:
    """False, with a warning, if batch norms are synchronised: they matter more than speed."""
    if devices.replicas == 1 or not _has_synchronized_norms(model, detector):
        return True
    logger.warning(
        "use_xla has no effect: a synchronised batch norm exchanges statistics between the %d"
        " devices, which a compiled step cannot do. To compile it, turn sync_batch_norm off.",
        devices.replicas,
    )
    return False


def _has_synchronized_norms(model: DetectionModel, detector: Detector) -> bool:
    if any(n.synchronized and not n.frozen for n in layers.found_in([detector], layers.BatchNorm)):
        return True
    return any(
        getattr(layer, "synchronized", False) and getattr(layer, "trainable", True)
        for holder in variable_groups.users_modules(model, detector)
        for layer in tf.train.TrackableView(holder).descendants()
    )
