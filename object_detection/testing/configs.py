"""Configs of very small models, which build and train in seconds."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from object_detection.config import pipeline as pipelines
from object_detection.data import drawn
from object_detection.protos import input_reader_pb2, model_pb2, pipeline_pb2
from object_detection.testing.records import write_drawn_records

SIZE = 64

_HYPERPARAMS = """{
  regularizer { l2_regularizer { weight: 4e-5 } }
  initializer { variance_scaling_initializer { factor: 1.0 } }
  activation: RELU_6
  batch_norm { decay: 0.8 scale: true }
}"""
_RESIZER = f"image_resizer {{ fixed_shape_resizer {{ height: {SIZE} width: {SIZE} }} }}"

_SSD = f"""ssd {{
  {_RESIZER}
  feature_extractor {{
    type: "ssd_mobilenet_v1_fpn_keras"
    depth_multiplier: 0.25
    override_base_feature_extractor_hyperparams: true
    conv_hyperparams {_HYPERPARAMS}
    fpn {{ min_level: 3 max_level: 3 additional_layer_depth: 96 }}
  }}
  box_predictor {{ weight_shared_convolutional_box_predictor {{
    depth: 24 num_layers_before_predictor: 1 class_prediction_bias_init: -4.6
    conv_hyperparams {_HYPERPARAMS}
  }} }}
  anchor_generator {{ multiscale_anchor_generator {{
    min_level: 3 max_level: 3 anchor_scale: 2.2 aspect_ratios: 1.0 scales_per_octave: 2
  }} }}
  box_coder {{ faster_rcnn_box_coder {{}} }}
  matcher {{ argmax_matcher {{ force_match_for_each_row: true }} }}
  similarity_calculator {{ iou_similarity {{}} }}
  encode_background_as_zeros: true
  normalize_loc_loss_by_codesize: true
  loss {{
    localization_loss {{ weighted_smooth_l1 {{}} }}
    classification_loss {{ weighted_sigmoid_focal {{ alpha: 0.25 gamma: 2.0 }} }}
  }}
  post_processing {{
    score_converter: SIGMOID
    batch_non_max_suppression {{
      iou_threshold: 0.5 max_detections_per_class: 10 max_total_detections: 10
    }}
  }}
}}"""

_TRAINING = """
train_config {
  batch_size: 4
  num_steps: 4
  optimizer {
    adam_optimizer { learning_rate { constant_learning_rate { learning_rate: 0.01 } } }
    use_moving_average: false
  }
}
train_input_reader { max_number_of_boxes: 4 }
eval_config { metrics_set: "coco_detection_metrics" num_visualizations: 1 }
eval_input_reader { shuffle: false num_epochs: 1 max_number_of_boxes: 4 }
"""


class _Tiny(NamedTuple):
    model: str
    masks: bool = False
    keypoints: bool = False


_MODELS = {
    "ssd": _Tiny(_SSD),
}
FAMILIES = tuple(_MODELS)


def tiny_model_config(family: str = "ssd", num_classes: int = 3) -> model_pb2.DetectionModel:
    """The `model` block of a small detector for 64x64 images. `family` is one of `FAMILIES`."""
    model = pipelines.parse(f"model {{ {_MODELS[family].model} }}", place=family).model
    pipelines.family(model).num_classes = num_classes
    return model


def tiny_pipeline(
    folder: str | os.PathLike[str], family: str = "ssd", **data: Any
) -> pipeline_pb2.TrainEvalPipelineConfig:
    """A whole config for 4 steps, on records that it draws into `folder`.

    `data` goes to `write_drawn_records`.
    """
    tiny = _MODELS[family]
    data = {"size": (SIZE, SIZE), "masks": tiny.masks, "keypoints": tiny.keypoints} | data
    paths = write_drawn_records(folder, **data)
    pipeline = pipelines.parse(_TRAINING, place=family)
    pipeline.model.CopyFrom(tiny_model_config(family, len(data.get("shapes", drawn.SHAPES))))
    readers = (pipeline.train_input_reader, pipeline.eval_input_reader[0])
    for reader, records in zip(readers, (paths.train, paths.val), strict=True):
        reader.label_map_path = paths.label_map
        reader.tf_record_input_reader.input_path.append(records)
        if data["masks"]:
            reader.load_instance_masks, reader.mask_type = True, input_reader_pb2.PNG_MASKS
        if data["keypoints"]:
            reader.num_keypoints = len(drawn.KEYPOINTS)
    return pipeline
