"""Records as whole images with their ground truth, for models that preprocess by themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from object_detection.builders import batch_builder, metrics_builder
from object_detection.config import label_map as label_maps
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data.records import faults
from object_detection.engine.evaluation import image_results
from object_detection.inference.runtimes import Runtime
from object_detection.ops import resize
from object_detection.protos.eval_pb2 import EvalConfig
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.scoreboard import Evaluation, Scoreboard
from object_detection.scoring.types import Found, ImageResult

_NOTHING = Found(np.zeros((0, 4)), np.zeros(0, int), np.zeros(0))


def read(
    pipeline: TrainEvalPipelineConfig, reader: InputReader
) -> Iterator[tuple[np.ndarray, ImageResult]]:
    """One pass: each image as uint8 RGB, and its result, in which nothing is found yet."""
    config = EvalConfig()
    config.CopyFrom(pipeline.eval_config)
    config.retain_original_images = False
    batches = batch_builder.evaluation_batches(
        config, reader, pipeline.model, resize.PadToMultiple(1), batch_size=1
    )
    with faults.explaining(reader):
        for batch in batches:
            image = batch.inputs.images.numpy()[0].astype(np.uint8)
            (result,) = image_results.beside_truth(batch, iter([_NOTHING]), with_masks=True)
            yield image, result._replace(pixels=image.copy)


def score(
    run: Runtime,
    pipeline: TrainEvalPipelineConfig,
    reader: InputReader,
    observe: Callable[[ImageResult], object],
) -> Evaluation:
    """Scores `run` by the config's metrics, and shows `observe` each image's result."""
    is_classless = pipeline.model.faster_rcnn.number_of_stages == 1
    scoreboard = None
    for image, blank in read(pipeline, reader):
        result = blank._replace(found=run(image))
        if is_classless:
            result = image_results.without_classes(result)
        scoreboard = scoreboard or _scoreboard(pipeline, reader, result.found, is_classless)
        scoreboard.add(result)
        observe(result)
    if scoreboard is None:
        place = ", ".join(reader.tf_record_input_reader.input_path)
        raise InputError("There is no image to evaluate.", place=place, fix="Name other data.")
    return scoreboard.result()


def _scoreboard(
    pipeline: TrainEvalPipelineConfig, reader: InputReader, found: Found, is_classless: bool
) -> Scoreboard:
    """Without the metrics for what this export does not return."""
    config = EvalConfig()
    config.CopyFrom(pipeline.eval_config)
    if found.masks is None and (mask_sets := metrics_builder.mask_sets(config)):
        logger.info("This model returns no masks, so %s is left out.", " and ".join(mask_sets))
        config.metrics_set[:] = [name for name in config.metrics_set if name not in mask_sets]
    if found.keypoints is None and config.parameterized_metric:
        logger.info("This model returns no keypoints, so they are not scored.")
        config.ClearField("parameterized_metric")
    label_map = (
        label_maps.load(reader.label_map_path, Findings()) if reader.label_map_path else None
    )
    if is_classless:
        label_map = label_maps.from_names(["object"])
    return metrics_builder.build(config, label_map, pipelines.family(pipeline.model).num_classes)
