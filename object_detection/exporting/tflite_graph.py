"""The SavedModel that users give to the TFLite converter themselves."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.compat.adapters import detector_of
from object_detection.config import families
from object_detection.core.detector import Predictions
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.detectors.common.network import AnchorCodes, DenseDetector
from object_detection.exporting import saved_model, suppression
from object_detection.exporting.split_detector import SplitDetector, require_one_stage
from object_detection.exporting.writing import writing
from object_detection.inference.export_folder import SAVED_MODEL
from object_detection.inference.trained import Trained
from object_detection.ops import boxes as box_ops
from object_detection.ops import resize
from object_detection.ops.coders import CenterSizeCoder
from object_detection.ops.nms import NonMaxSuppression
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_Function = Callable[[tf.Tensor], tuple[tf.Tensor, ...]]

# TFLite's own operation, which decodes and suppresses.
_OP_NAME = "TFLite_Detection_PostProcess"
_ATTRIBUTE_FIELDS = {bool: "b", int: "i", float: "f"}
_SMALLEST_IOU = 1e-6  # It refuses 0.
_EVERYWHERE = [[-8.0, -8.0, 8.0, 8.0]]  # It does not clip.
_PLAIN_CODER = CenterSizeCoder((1.0, 1.0), (1.0, 1.0))
_UNIT_ANCHOR = (-0.5, -0.5, 0.5, 0.5)


def export_tflite_model(
    pipeline_config: TrainEvalPipelineConfig,
    trained_checkpoint_dir: str,
    output_directory: str,
    max_detections: int,
    use_regular_nms: bool,
    include_keypoints: bool = False,
    label_map_path: str | None = "",
    *,
    overwrite: bool = False,
) -> None:
    """Writes `saved_model/` and the label map, from the latest checkpoint.

    The model needs a `fixed_shape_resizer`. SSD then takes normalised pixels, and CenterNet 0..255.
    Without `use_regular_nms`, boxes suppress each other whatever their class, which is faster.
    `include_keypoints` and `label_map_path`, the keypoints' label map, are for CenterNet.
    `overwrite` lets it replace files that it did not write.
    """
    pipeline, out = copy.deepcopy(pipeline_config), output_directory
    families.set_max_detections(pipeline.model, max_detections)
    if label_map_path:
        families.set_keypoint_map_path(pipeline.model, label_map_path)
    prefix = finding.resolve(trained_checkpoint_dir)
    with writing(
        out, pipeline, SAVED_MODEL, prefix, overwrite=overwrite, for_converter=True
    ) as draft:
        model, _ = Trained(pipeline, prefix).restore()
        _write(model, str(draft / SAVED_MODEL), use_regular_nms, include_keypoints)
    logger.info("Exported %s to %s, for the TFLite converter.", prefix, out)


def _write(model: DetectionModel, path: str, use_regular_nms: bool, keypoints: bool) -> None:
    detector = require_one_stage(detector_of(model))
    if not isinstance(detector.resizer, resize.FixedShape):
        raise InputError(
            "This exporter needs a fixed_shape_resizer.",
            place="image_resizer",
            fix="Use `object-detection export --format tflite`, which also takes a model that "
            "keeps the aspect ratio.",
        )
    split = SplitDetector(detector)
    if isinstance(detector, DenseDetector):
        function = _with_detection_op(split, detector, use_regular_nms)
    else:
        function = _with_own_decoding(split, keypoints)

    # Variables make the outputs' names start with StatefulPartitionedCall, which scripts look for.
    spec = tf.TensorSpec([1, *split.size, split.channels], name="input")
    saved_model.save_for_converter(function, [spec], model.variables, path)


def _with_own_decoding(split: SplitDetector[Predictions], keypoints: bool) -> _Function:
    """The function takes pixels in 0..255."""
    if keypoints and split.detections(split.blank_outputs).keypoints is None:
        raise InputError(
            "This model has no keypoints.",
            place="centernet_include_keypoints",
            fix="Leave that flag out.",
        )

    def detect(pixels: tf.Tensor) -> tuple[tf.Tensor, ...]:
        found = split.detections(split.network(split.detector.extractor.normalize(pixels)))
        count, classes = tf.cast(found.count, tf.float32), tf.cast(found.classes, tf.float32)
        points = (found.keypoint_scores, found.keypoints) if keypoints else ()
        return (*points, count, found.scores, classes, found.boxes)

    return detect


def _with_detection_op(
    split: SplitDetector[Predictions], detector: DenseDetector[Predictions], use_regular_nms: bool
) -> _Function:
    """The function takes normalised pixels."""

    def encoded(outputs: Sequence[tf.Tensor]) -> AnchorCodes:
        own = detector.anchor_codes(split.predictions(outputs))
        return own or _as_codes(split.candidates(outputs)[0])

    _, anchors, coder = encoded(split.blank_outputs)
    centered_anchors = tf.concat(box_ops.to_center_size(anchors), axis=1).numpy()
    suppress = dataclasses.replace(
        suppression.portable(detector.postprocessor.suppress), class_agnostic=not use_regular_nms
    )

    # The converter puts its operation in this function's place. TensorFlow runs the body.
    @tf.function(
        autograph=False, experimental_implements=_op_text(suppress, coder, detector.num_classes)
    )
    def postprocess(codes: tf.Tensor, scores: tf.Tensor, anchors: tf.Tensor) -> list[tf.Tensor]:
        centers, sizes = tf.split(anchors, 2, axis=1)
        boxes = coder.decode(codes, box_ops.from_center_size(centers, sizes))
        own_scores = scores[..., -detector.num_classes :]
        found = suppress(boxes[:, :, None], own_scores, tf.constant(_EVERYWHERE))
        return [
            tf.cast(x, tf.float32) for x in (found.boxes, found.classes, found.scores, found.count)
        ]

    def detect(normalized: tf.Tensor) -> tuple[tf.Tensor, ...]:
        outputs = split.network(normalized)
        codes, (_, scores) = encoded(outputs).codes, split.candidates(outputs)
        return tuple(reversed(postprocess(codes, scores, tf.constant(centered_anchors))))

    return detect


def _as_codes(boxes: tf.Tensor) -> AnchorCodes:
    """The operation knows only centre-and-size codes, so decoded boxes are written as such."""
    centers, sizes = box_ops.to_center_size(boxes)
    codes = tf.concat([centers, tf.math.log(tf.maximum(sizes, 1e-8))], axis=2)
    return AnchorCodes(codes, tf.tile([_UNIT_ANCHOR], [boxes.shape[1], 1]), _PLAIN_CODER)


def _op_text(suppress: NonMaxSuppression, coder: CenterSizeCoder, num_classes: int) -> str:
    """The operation's name and options, as the text of a `NameAttrList`."""
    options = {
        "max_detections": suppress.max_total,
        "max_classes_per_detection": 1,
        "use_regular_nms": not suppress.class_agnostic,
        "nms_score_threshold": float(suppress.score_threshold),
        "nms_iou_threshold": max(float(suppress.iou_threshold), _SMALLEST_IOU),
        "y_scale": float(coder.center_scale[0]),
        "x_scale": float(coder.center_scale[1]),
        "h_scale": float(coder.size_scale[0]),
        "w_scale": float(coder.size_scale[1]),
        "num_classes": num_classes,
    }
    text = f'name: "{_OP_NAME}"'
    for key, value in options.items():
        field = _ATTRIBUTE_FIELDS[type(value)]
        text += f' attr {{ key: "{key}" value {{ {field}: {str(value).lower()} }} }}'
    return text
