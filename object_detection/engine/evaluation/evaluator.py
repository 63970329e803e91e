"""Scores a model on an evaluation set: a detector batch by batch, or an export image by image."""

from __future__ import annotations

import abc
import collections
import contextlib
import copy
import functools
import math
import os
import statistics
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import tensorflow as tf

from object_detection.builders import batch_builder, metrics_builder, tiling_builder
from object_detection.config import families
from object_detection.config import label_map as label_maps
from object_detection.core import files
from object_detection.core.detector import Detector
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data.records import faults
from object_detection.engine.evaluation import datasets, image_results, logs
from object_detection.engine.evaluation.pictures import Painter
from object_detection.engine.evaluation.step import EvalStep, Outcome
from object_detection.protos.eval_pb2 import EvalConfig
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.scoreboard import Evaluation, Scoreboard
from object_detection.scoring.types import Found, ImageResult

_BATCHES_BETWEEN_LOG_LINES = 100
# Later, only the 16th, 32nd... and the last evaluation are drawn, so event files stay small.
_EVALUATIONS_ALWAYS_DRAWN = 8

# Takes an image, the number of its batch, and its place in that batch.
Observer = Callable[[ImageResult, int, int], object]
_Losses = dict[str, list[float]]  # By tag, one value a batch.


def summary_folder(model_dir: str | os.PathLike[str], reader: InputReader) -> str:
    return os.path.join(files.native(model_dir), "eval", reader.name)


class BaseEvaluator(abc.ABC):
    """Scores a reader's images by the config's metrics. A subclass finds the objects in them."""

    def __init__(self, pipeline: TrainEvalPipelineConfig, reader: InputReader) -> None:
        self._pipeline, self._config, self._reader = pipeline, pipeline.eval_config, reader
        self._has_classes = families.capabilities(pipeline.model).has_classes
        path = reader.label_map_path
        # The checks have already reported what there is to say about the label map.
        self._label_map = label_maps.load(path, Findings()) if path else None
        if not self._has_classes:
            self._label_map = label_maps.from_names(["object"])

    def evaluate(
        self,
        observe: Observer | None = None,
        batches_with_masks: float = 0,
        only_named: bool = False,
    ) -> Evaluation:
        """One silent pass. Images carry masks if a metric needs them, and in the first batches.

        `only_named` drops the detections of ids that the label map lacks.
        """
        scoreboard = None
        losses: _Losses = collections.defaultdict(list)
        with self._running():
            for number, images in enumerate(self._results(batches_with_masks, losses)):
                # Not before, as the first result may show that a metric does not apply.
                scoreboard = scoreboard or self._scoreboard()
                if not self._has_classes:
                    images = map(image_results.without_classes, images)
                if only_named:
                    images = (image_results.of_classes(each, scoreboard.names) for each in images)
                for index, image in enumerate(images):
                    scoreboard.add(image)
                    if observe:
                        observe(image, number, index)
        if scoreboard is None:
            raise InputError(
                "There is no image to evaluate.",
                place=", ".join(self._reader.tf_record_input_reader.input_path),
                fix="Point eval_input_reader.tf_record_input_reader.input_path at records.",
            )
        return scoreboard.result({tag: statistics.fmean(each) for tag, each in losses.items()})

    def painter(self) -> Painter:
        return Painter(
            self._scoreboard().names,
            self._config.min_score_threshold,
            self._config.max_num_boxes_to_visualize or None,
            [(edge.start, edge.end) for edge in self._config.keypoint_edge],
        )

    @abc.abstractmethod
    def _results(
        self, batches_with_masks: float, losses: _Losses
    ) -> Iterator[Iterable[ImageResult]]:
        """The images of each batch. Losses, if there are any, are added to `losses`."""

    def _running(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def _scoreboard(self) -> Scoreboard:
        num_classes = families.block(self._pipeline.model).num_classes
        return metrics_builder.build(self._config, self._label_map, num_classes)


class RuntimeEvaluator(BaseEvaluator):
    """For a model that preprocesses by itself, as an export does. `run` takes a uint8 RGB image."""

    def __init__(
        self,
        run: Callable[[np.ndarray], Found],
        pipeline: TrainEvalPipelineConfig,
        reader: InputReader,
    ) -> None:
        super().__init__(pipeline, reader)
        self._run = run

    def _results(
        self, batches_with_masks: float, losses: _Losses
    ) -> Iterator[Iterable[ImageResult]]:
        images = datasets.whole_images(self._pipeline, self._reader)
        for number, (pixels, blank) in enumerate(images):
            found = self._run(pixels)
            if not number:
                self._config = self._config_for(found)
            yield [blank._replace(found=found)]

    def _config_for(self, found: Found) -> EvalConfig:
        """Without the metrics for what this model does not return."""
        config = copy.deepcopy(self._config)
        if found.masks is None and (mask_sets := metrics_builder.mask_sets(config)):
            logger.info("This model returns no masks, so %s is left out.", " and ".join(mask_sets))
            config.metrics_set[:] = [name for name in config.metrics_set if name not in mask_sets]
        if found.keypoints is None and config.parameterized_metric:
            logger.info("This model returns no keypoints, so they are not scored.")
            config.ClearField("parameterized_metric")
        return config


class Evaluator(BaseEvaluator):
    """Scores a detector as often as asked, from one trace, with its variables as they then are.

    It runs under the strategy that is current when it is made, and talks to no other worker.
    `batches` takes the place of the reader's records.
    """

    def __init__(
        self,
        detector: Detector,
        pipeline: TrainEvalPipelineConfig,
        eval_index: int = 0,
        batches: tf.data.Dataset | None = None,
    ) -> None:
        super().__init__(pipeline, pipeline.eval_input_reader[eval_index])
        self._detector, self._batches = detector, batches
        # Given batches are already resized, so no tile can be cut from them.
        self._tiling = tiling_builder.build(pipeline.model) if batches is None else None
        self._strategy = tf.distribute.get_strategy()
        self._painter = self.painter()
        self._runs = 0
        self._notes_said: set[str] = set()

    def tags(self) -> list[str]:
        """The tags of the metrics, the headline first, without the losses."""
        return list(self._scoreboard().result().tags)

    def warm_up(self) -> None:
        with self._running():
            self._step.warm_up()

    def run(
        self,
        step: int,
        summary_writer: tf.summary.SummaryWriter | None = None,
        pictures: bool = True,
        quiet: bool = False,
    ) -> dict[str, float]:
        return self.score(step, summary_writer, pictures, quiet).tags

    def score(
        self,
        step: int,
        summary_writer: tf.summary.SummaryWriter | None,
        pictures: bool,
        quiet: bool,
        on_image: Callable[[ImageResult], object] = lambda image: None,
    ) -> Evaluation:
        """Evaluates, logs, and writes to `summary_writer` or else to the current one."""
        self._runs += 1
        drawn = self._config.num_visualizations if pictures and self._is_due_pictures(step) else 0
        drawings: dict[str, np.ndarray] = {}

        def observe(image: ImageResult, batch: int, index: int) -> None:
            on_image(image)
            if batch < drawn and image.pixels:
                drawings[f"eval_side_by_side_{batch}_{index}"] = self._painter.side_by_side(image)
            if not quiet and not index and batch % _BATCHES_BETWEEN_LOG_LINES == 0:
                logger.info("Finished eval step %d", batch)

        evaluation = self.evaluate(observe, batches_with_masks=drawn)
        if not quiet:
            logs.log(evaluation, step)
            logs.explain(evaluation, self._notes_said)
        with summary_writer.as_default() if summary_writer else contextlib.nullcontext():
            with tf.summary.record_if(True):
                logs.write_scalars(evaluation.tags, step)
                for tag, drawing in drawings.items():
                    logs.write_picture(tag, drawing, step)
            tf.summary.flush()
        return evaluation

    def _results(
        self, batches_with_masks: float, losses: _Losses
    ) -> Iterator[Iterable[ImageResult]]:
        if metrics_builder.mask_sets(self._config):
            batches_with_masks = math.inf
        outcomes = self._outcomes(losses)
        if self._tiling is None:
            for number, (batch, found, _) in enumerate(outcomes):
                yield image_results.unbatch(batch, found, with_masks=number < batches_with_masks)
        else:
            by_tile = (tile for out in outcomes for tile in image_results.by_image(out.detections))
            for number, batch in enumerate(self._images):
                masked = number < batches_with_masks
                yield image_results.unbatch_tiled(batch, by_tile, self._tiling, with_masks=masked)

    def _outcomes(self, losses: _Losses) -> Iterator[Outcome]:
        for outcome in self._step:
            if not losses:
                self._check_metrics_fit(outcome)
            for tag, loss in outcome.losses.items():
                losses[tag].append(float(loss))
            yield outcome

    @functools.cached_property
    def _step(self) -> EvalStep:
        if self._tiling is None:
            return EvalStep(self._detector, self._images)
        model, preprocess = self._pipeline.model, self._detector.preprocess
        tiles = batch_builder.tile_batches(self._reader, model, preprocess, self._tiling)
        return EvalStep(self._detector, tiles)

    @functools.cached_property
    def _images(self) -> tf.data.Dataset:
        if self._batches is not None:
            return self._batches
        return batch_builder.evaluation_batches(
            self._config, self._reader, self._pipeline.model, self._detector.preprocess
        )

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        is_current = tf.distribute.get_strategy() is self._strategy
        with (
            contextlib.nullcontext() if is_current else self._strategy.scope(),
            faults.explaining(self._reader),
        ):
            yield

    def _is_due_pictures(self, step: int) -> bool:
        is_last = step == self._pipeline.train_config.num_steps
        return self._runs <= _EVALUATIONS_ALWAYS_DRAWN or self._runs.bit_count() == 1 or is_last

    def _check_metrics_fit(self, outcome: Outcome) -> None:
        truth, detections = outcome.batch.groundtruth, outcome.detections
        needs = []
        if sets := metrics_builder.mask_sets(self._config):
            needs.append((sets[0], "masks", "load_instance_masks: true"))
        if self._config.parameterized_metric:
            needs.append(("coco_keypoint_metrics", "keypoints", "num_keypoints"))
        for metric, field, setting in needs:
            if getattr(detections, field) is None:
                problem = f"{metric} compares {field}, but this model predicts none."
                raise InputError(problem, place="eval_config", fix="Remove that metric.")
            if getattr(truth, field) is None:
                problem = f"{metric} compares {field}, but the reader loads none."
                raise InputError(problem, place="eval_input_reader", fix=f"Set `{setting}`.")
