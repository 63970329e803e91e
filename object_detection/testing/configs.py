"""Configs of very small models, which build and train in seconds."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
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

_HEAD = "{ num_filters: 32 kernel_sizes: 3 }"
_L1 = "localization_loss { l1_localization_loss {} }"
_HEATMAP_LOSS = "classification_loss { penalty_reduced_logistic_focal_loss { alpha: 2 beta: 4 } }"

_CENTER_NET = f"""center_net {{
  {_RESIZER}
  feature_extractor {{ type: "hourglass_10" }}
  object_center_params {{ {_HEATMAP_LOSS} max_box_predictions: 10 center_head_params {_HEAD} }}
  object_detection_task {{ {_L1} scale_head_params {_HEAD} offset_head_params {_HEAD} }}
}}"""

_CENTER_NET_KEYPOINTS = f"""{_CENTER_NET.removesuffix("}")}
  keypoint_estimation_task {{
    task_name: "shape"
    loss {{ {_L1} {_HEATMAP_LOSS} }}
    keypoint_regression_loss_weight: 0.1
    num_candidates_per_keypoint: 10
    offset_peak_radius: 1
    per_keypoint_offset: true
    heatmap_head_params {_HEAD} offset_head_params {_HEAD} regress_head_params {_HEAD}
  }}
}}"""

_RCNN = f"""faster_rcnn {{
  {_RESIZER}
  number_of_stages: %d
  feature_extractor {{
    type: "faster_rcnn_resnet50_fpn_keras"
    depth_multiplier: 0.125
    batch_norm_trainable: true
    override_base_feature_extractor_hyperparams: true
    conv_hyperparams {_HYPERPARAMS}
    fpn {{ min_level: 2 max_level: 2 additional_layer_depth: 16 }}
  }}
  first_stage_anchor_generator {{ multiscale_anchor_generator {{
    min_level: 2 max_level: 2 anchor_scale: 4.4 aspect_ratios: 1.0 scales_per_octave: 2
    normalize_coordinates: false
  }} }}
  first_stage_box_predictor_conv_hyperparams {{
    initializer {{ variance_scaling_initializer {{ factor: 1.0 }} }}
  }}
  clip_anchors_to_image: true
  first_stage_box_predictor_depth: 16
  first_stage_minibatch_size: 32
  first_stage_max_proposals: 24
  initial_crop_size: 7
  maxpool_kernel_size: 1
  maxpool_stride: 1
  second_stage_batch_size: 12
  second_stage_balance_fraction: 0.5
  second_stage_box_predictor {{ mask_rcnn_box_predictor {{ share_box_across_classes: true %s }} }}
  second_stage_post_processing {{
    score_converter: SOFTMAX
    batch_non_max_suppression {{
      iou_threshold: 0.5 max_detections_per_class: 10 max_total_detections: 10
    }}
  }}
}}"""
_MASK_HEAD = "predict_instance_masks: true mask_prediction_conv_depth: 16"

_YOLO = f"""yolo {{
  {_RESIZER}
  feature_extractor {{ type: "yolo_darknet_tiny" depth_multiplier: 0.125 batch_norm_decay: 0.8 }}
  anchors {{ widths: [12, 20] heights: [12, 20] }}
  anchors {{ widths: 40 heights: 40 }}
  post_processing {{ batch_non_max_suppression {{
    iou_threshold: 0.45 max_detections_per_class: 10 max_total_detections: 10
  }} }}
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
    "faster_rcnn": _Tiny(_RCNN % (2, "")),
    "mask_rcnn": _Tiny(_RCNN % (3, _MASK_HEAD), masks=True),
    "center_net": _Tiny(_CENTER_NET),
    "center_net_keypoints": _Tiny(_CENTER_NET_KEYPOINTS, keypoints=True),
    "yolo": _Tiny(_YOLO),
}
FAMILIES = tuple(_MODELS)


def tiny_model_config(family: str = "ssd", num_classes: int = 3) -> model_pb2.DetectionModel:
    """The `model` block of a small detector for 64x64 images. `family` is one of `FAMILIES`."""
    model = pipelines.parse(f"model {{ {_MODELS[family].model} }}", place=family).model
    pipelines.family(model).num_classes = num_classes
    for task in model.center_net.keypoint_estimation_task:
        task.keypoint_class_name = drawn.SHAPES[0]
        model.center_net.keypoint_label_map_path = _keypoint_label_map()
    return model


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
    tiny = _MODELS[family]
    data = {"size": (SIZE, SIZE), "masks": tiny.masks, "keypoints": tiny.keypoints, **data}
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
    for task in pipeline.model.center_net.keypoint_estimation_task:
        task.keypoint_class_name = data.get("shapes", drawn.SHAPES)[0]
        pipeline.model.center_net.keypoint_label_map_path = paths.label_map
        metric = pipeline.eval_config.parameterized_metric.add().coco_keypoint_metrics
        metric.class_label = task.keypoint_class_name
    return pipeline
