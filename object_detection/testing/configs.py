"""Configs of very small models, which build and train in seconds."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
from typing import Any

from object_detection.config import families, schema
from object_detection.data import drawn
from object_detection.data.records.drawn_records import write_drawn_records
from object_detection.protos import input_reader_pb2, model_pb2, pipeline_pb2

_SIZE = 64
_MODELS = {
    name: make for family in families.FAMILIES.values() for name, make in family.tiny_models.items()
}
FAMILIES = tuple(_MODELS)


def tiny_model_config(family: str = "ssd", num_classes: int = 3) -> model_pb2.DetectionModel:
    """The `model` block of a small detector for 64x64 images. `family` is one of `FAMILIES`."""
    model = _MODELS[family]()
    families.block(model).num_classes = num_classes
    if families.capabilities(model).predicts_keypoints:
        _set_keypoints(model, drawn.SHAPES[0], _keypoint_label_map())
    return model


def _set_keypoints(model: model_pb2.DetectionModel, class_name: str, label_map: str) -> None:
    families.set_keypoint_map_path(model, label_map)
    for setting in schema.settings(model):
        if setting.field.name == "keypoint_class_name":
            setattr(setting.parent, setting.field.name, class_name)


@functools.cache
def _keypoint_label_map() -> str:
    """The label map of the drawn shapes, in a file that lasts as long as this process."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return write_drawn_records(folder, 1, 1, keypoints=True).label_map


def tiny_pipeline(
    folder: str | os.PathLike[str], family: str = "ssd", **data: Any
) -> pipeline_pb2.TrainEvalPipelineConfig:
    """A whole config for 4 steps, on records that it draws into `folder`.

    `data` goes to `write_drawn_records`.
    """
    shapes = data.get("shapes", drawn.SHAPES)
    model = tiny_model_config(family, len(shapes))
    can = families.capabilities(model)
    data = {"masks": can.predicts_masks, "keypoints": can.predicts_keypoints, **data}
    paths = write_drawn_records(folder, **{"size": (_SIZE, _SIZE), **data})
    pipeline = pipeline_pb2.TrainEvalPipelineConfig(
        model=model,
        train_config={"batch_size": 4, "num_steps": 4, "optimizer": {"use_moving_average": False}},
        train_input_reader={"max_number_of_boxes": 4},
        eval_config={"metrics_set": ["coco_detection_metrics"], "num_visualizations": 1},
        eval_input_reader=[{"shuffle": False, "num_epochs": 1, "max_number_of_boxes": 4}],
    )
    rate = pipeline.train_config.optimizer.adam_optimizer.learning_rate
    rate.constant_learning_rate.learning_rate = 0.01
    readers = (pipeline.train_input_reader, pipeline.eval_input_reader[0])
    for reader, records in zip(readers, (paths.train, paths.val), strict=True):
        reader.label_map_path = paths.label_map
        reader.tf_record_input_reader.input_path.append(records)
        if data["masks"]:
            reader.load_instance_masks, reader.mask_type = True, input_reader_pb2.PNG_MASKS
        if data["keypoints"]:
            reader.num_keypoints = len(drawn.KEYPOINTS)
    if can.predicts_keypoints:
        _set_keypoints(pipeline.model, shapes[0], paths.label_map)
        metric = pipeline.eval_config.parameterized_metric.add()
        metric.coco_keypoint_metrics.class_label = shapes[0]
    return pipeline
