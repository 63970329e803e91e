"""A test harness for detection models, ours and yours."""

from object_detection.data.records.drawn_records import DrawnData, write_drawn_records
from object_detection.testing.configs import FAMILIES, tiny_model_config, tiny_pipeline
from object_detection.testing.contract import check_detection_model
from object_detection.testing.devices import use_virtual_cpus

__all__ = [
    "FAMILIES",
    "DrawnData",
    "check_detection_model",
    "tiny_model_config",
    "tiny_pipeline",
    "use_virtual_cpus",
    "write_drawn_records",
]
