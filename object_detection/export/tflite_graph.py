"""The SavedModel that users give to the TFLite converter themselves."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.checkpoints import classes, finding, restoring
from object_detection.compat.adapters import detector_of
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.export import detection_op, folder, portable
from object_detection.export.detection_op import DetectionOp
from object_detection.export.halves import Halves
from object_detection.export.writing import writing
from object_detection.ops import boxes as box_ops
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_Function = Callable[[tf.Tensor], tuple[tf.Tensor, ...]]
_ATTRIBUTE_FIELDS = {bool: "b", int: "i", float: "f"}
_EVERYWHERE = [[-8.0, -8.0, 8.0, 8.0]]  # The operation does not clip.


def export(
    pipeline: TrainEvalPipelineConfig,
    checkpoint: str,
    out: str,
    max_detections: int,
    use_regular_nms: bool,
    include_keypoints: bool,
    keypoint_label_map: str | None,
    overwrite: bool,
) -> None:
    pipeline = _adapted(pipeline, max_detections, include_keypoints, keypoint_label_map)
    prefix = finding.resolve(checkpoint)
    with writing(
        out, pipeline, folder.SAVED_MODEL, prefix=prefix, overwrite=overwrite, for_converter=True
    ) as draft:
        path = str(draft / folder.SAVED_MODEL)
        _write(pipeline, prefix, path, max_detections, use_regular_nms, include_keypoints)
    logger.info("Exported %s to %s, for the TFLite converter.", prefix, out)


def _write(
    pipeline: TrainEvalPipelineConfig,
    prefix: str,
    path: str,
    max_detections: int,
    use_regular_nms: bool,
    include_keypoints: bool,
) -> None:
    model = model_builder.build(pipeline.model, is_training=False)
    restoring.restore_whole(model, prefix, averaged=pipeline.eval_config.use_moving_averages)
    classes.require_same(prefix, pipeline)
    halves = Halves(detector_of(model))
    if halves.suppression is None:
        function = _from_peaks(halves, include_keypoints)
    else:
        suppression = dataclasses.replace(
            halves.suppression, max_total=max_detections, class_agnostic=not use_regular_nms
        )
        function = _from_anchors(halves, DetectionOp(halves, suppression))

    # Variables make the outputs' names start with StatefulPartitionedCall, which scripts look for.
    module = tf.Module()
    module.weights = list(model.variables)
    spec = tf.TensorSpec([1, *halves.size, halves.channels], name="input")
    traced = tf.function(function, autograph=False).get_concrete_function(spec)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, path, traced, options)


def _adapted(
    original: TrainEvalPipelineConfig, max_detections: int, keypoints: bool, label_map: str | None
) -> TrainEvalPipelineConfig:
    pipeline = TrainEvalPipelineConfig()
    pipeline.CopyFrom(original)
    if pipeline.model.HasField("faster_rcnn"):
        raise InputError(
            "Two-stage models cannot become TFLite models.",
            place="model.faster_rcnn",
            fix="Use `object-detection export --format onnx`, or train an SSD or a CenterNet.",
        )
    if not pipelines.family(pipeline.model).image_resizer.HasField("fixed_shape_resizer"):
        raise InputError(
            "This exporter needs a fixed_shape_resizer.",
            place="image_resizer",
            fix="Use `object-detection export --format tflite`, which also takes a model that "
            "keeps the aspect ratio.",
        )
    if max_detections < 1:
        raise InputError(
            f"It is {max_detections}.", place="max_detections", fix="Ask for 1 or more."
        )
    if pipeline.model.HasField("center_net"):
        folder.set_max_detections(pipeline, max_detections)
        center_net = pipeline.model.center_net
        if label_map:
            center_net.keypoint_label_map_path = label_map
        if keypoints and not center_net.keypoint_estimation_task:
            raise InputError(
                "This model has no keypoints.",
                place="centernet_include_keypoints",
                fix="Leave that flag out.",
            )
    return pipeline


def _from_peaks(halves: Halves, include_keypoints: bool) -> _Function:
    def detect(pixels: tf.Tensor) -> tuple[tf.Tensor, ...]:
        found = halves.detections(halves.network(halves.detector.extractor.normalize(pixels)))
        count, classes = (tf.cast(whole, tf.float32) for whole in (found.count, found.classes))
        points = (found.keypoint_scores, found.keypoints) if include_keypoints else ()
        return (*points, count, found.scores, classes, found.boxes)

    return detect


def _attribute(key: str, value: bool | int | float) -> str:
    field = _ATTRIBUTE_FIELDS[type(value)]
    return f'attr {{ key: "{key}" value {{ {field}: {str(value).lower()} }} }}'


def _from_anchors(halves: Halves, op: DetectionOp) -> _Function:
    attributes = " ".join(_attribute(*option) for option in op.options.items())

    # The converter puts its operation in this function's place. TensorFlow runs the body.
    @tf.function(
        autograph=False, experimental_implements=f'name: "{detection_op.NAME}" {attributes}'
    )
    def postprocess(codes: tf.Tensor, scores: tf.Tensor, anchors: tf.Tensor) -> list[tf.Tensor]:
        centers, sizes = tf.split(anchors, 2, axis=1)
        boxes = op.coder.decode(codes, box_ops.from_center_size(centers, sizes))
        suppress = portable.PortableSuppression(**vars(op.suppression))
        own_scores = scores[..., -halves.detector.num_classes :]
        found = suppress(boxes[:, :, None], own_scores, tf.constant(_EVERYWHERE))
        return [
            tf.cast(x, tf.float32) for x in (found.boxes, found.classes, found.scores, found.count)
        ]

    def detect(normalized: tf.Tensor) -> tuple[tf.Tensor, ...]:
        codes, scores = op.inputs(halves.network(normalized))
        return tuple(reversed(postprocess(codes, scores, tf.constant(op.centered_anchors))))

    return detect
