"""A folder in the format of `transformers`, as a model with its classes."""

from __future__ import annotations

import os
from collections.abc import Sequence

from object_detection.config import limits, schema, value_checks
from object_detection.config.families.detr import hub_networks, hub_preprocessing, models
from object_detection.config.families.detr.hub_settings import Settings
from object_detection.config.families.family import HubModel
from object_detection.core.errors import InputError
from object_detection.protos.detr_pb2 import Detr

CONFIG, PREPROCESSING = "config.json", "preprocessor_config.json"

# By `model_type`: a title, that library's class for detection, and our reader.
_KINDS = {
    "detr": ("DETR", "DetrForObjectDetection", hub_networks.original),
    "d_fine": ("D-FINE", "DFineForObjectDetection", hub_networks.d_fine),
    "rf_detr": ("RF-DETR", "RfDetrForObjectDetection", hub_networks.rf_detr),
}
_NO_CLASS = "N/A"


def read(folder: str) -> HubModel | None:
    config = Settings.load(os.path.join(folder, CONFIG))
    if (kind := config.get("model_type", "")) not in _KINDS:
        return None
    title, detector, read_network = _KINDS[kind]
    config.require(architectures=[detector], pruned_heads={})
    block, labels = read_network(config), labels_in(config)
    config.require_all_read()
    preprocessing = Settings.load(os.path.join(folder, PREPROCESSING))
    hub_preprocessing.read_into(block, preprocessing)
    preprocessing.require_all_read()
    block.num_classes, block.max_detections = len(labels), block.num_queries
    _drop_defaults(block)
    if faults := [
        *limits.excesses(block, "model.detr."),
        *value_checks.errors_in(block, "model.detr"),
    ]:
        problem = (
            f"It describes a model that cannot be built. {faults[0].place}: {faults[0].problem}"
        )
        raise InputError(problem, place=folder, fix="Copy or download its files again.")
    return HubModel(models.model_of(block, kind, kind, title), _class_names(labels))


def labels_in(config: Settings) -> list[str]:
    """The name of each row of the class heads."""
    given = config.raw("id2label")
    if given is None:
        count = min(config.get("num_labels", 2), limits.MAX_CLASSES + 1)
        return [f"LABEL_{row}" for row in range(count)]
    if not isinstance(given, dict) or given.keys() != set(map(str, range(len(given)))):
        raise config.refusal("id2label", "a name for each number from 0 up")
    return [str(given[str(row)]).strip() for row in range(len(given))]


def rows_by_id(labels: Sequence[str]) -> list[int]:
    """The file's row for each of our ids, from 1.

    A first row that stands for no class goes last, so that COCO's classes keep their usual ids.
    """
    rows = list(range(len(labels)))
    return rows[1:] + rows[:1] if labels and labels[0] == _NO_CLASS else rows


def _class_names(labels: Sequence[str]) -> dict[int, str]:
    """A name that comes again gets its row's number, as no two classes may share one."""
    names: dict[int, str] = {}
    taken = {"", _NO_CLASS}
    for id_, row in enumerate(rows_by_id(labels), 1):
        if (label := labels[row]) != _NO_CLASS:
            names[id_] = f"{label} ({row})".strip() if label in taken else label
            taken.add(label)
    return names


def _drop_defaults(block: Detr) -> None:
    """For a config that is short enough to read. The resizer stays explicit."""
    for setting in list(schema.settings(block)):
        if setting.is_default and not setting.path.startswith("image_resizer"):
            setting.parent.ClearField(setting.field.name)
