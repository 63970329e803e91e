"""Scores a detector on an evaluation set, as often as asked, from one trace."""

from __future__ import annotations

import collections
import contextlib
import functools
import os
import statistics
from collections.abc import Callable, Iterator

import numpy as np
import tensorflow as tf

from object_detection.builders import batch_builder, metrics_builder, tiling_builder
from object_detection.config import label_map as label_maps
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.detector import Detector
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data.records import faults
from object_detection.engine.evaluation import eval_log, image_results
from object_detection.engine.evaluation.eval_step import Inference, Outcome
from object_detection.engine.evaluation.pictures import Painter
from object_detection.engine.evaluation.tiled_inference import TileMerger
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.scoreboard import Evaluation, Scoreboard
from object_detection.scoring.types import ImageResult

_BATCHES_BETWEEN_LOG_LINES = 100
# Later, only the 16th, 32nd... and the last evaluation are drawn, so event files stay small.
_EVALUATIONS_ALWAYS_DRAWN = 8

# Takes an image, the number of its batch, and its place in that batch.
Observer = Callable[[ImageResult, int, int], None]


def summary_folder(model_dir: str | os.PathLike[str], reader: InputReader) -> str:
    return os.path.join(files.native(model_dir), "eval", reader.name)


class Evaluator:
    """Runs under the strategy that is current when it is made.

    It scores the variables as they are, and talks to no other worker. `batches` takes the place
    of the reader's records.
    """

    def __init__(
        self,
        detector: Detector,
        pipeline: TrainEvalPipelineConfig,
        eval_index: int = 0,
        batches: tf.data.Dataset | None = None,
    ) -> None:
        self._pipeline, self._config = pipeline, pipeline.eval_config
        self._reader = pipeline.eval_input_reader[eval_index]
        self._detector, self._batches = detector, batches
        # Given batches are already resized, so no tile can be cut from them.
        self._tiling = tiling_builder.build(pipeline.model) if batches is None else None
        self._strategy = tf.distribute.get_strategy()
        path = self._reader.label_map_path
        # The checks have already reported what there is to say about the label map.
        self._label_map = label_maps.load(path, Findings()) if path else None
        model = pipeline.model
        # A Faster R-CNN of one stage finds objects, but does not tell their classes.
        self._is_classless = (
            model.HasField("faster_rcnn") and model.faster_rcnn.number_of_stages == 1
        )
        if self._is_classless:
            self._label_map = label_maps.from_names(["object"])
        self.painter = Painter(
            self._scoreboard().names,
            self._config.min_score_threshold,
            self._config.max_num_boxes_to_visualize or None,
            [(edge.start, edge.end) for edge in self._config.keypoint_edge],
        )
        self._runs = 0
        self._notes_said: set[str] = set()

    def tags(self) -> list[str]:
        """The tags of the metrics, without the losses."""
        return list(self._scoreboard().result().tags)

    @property
    def main_tag(self) -> str:
        return self.tags()[0]

    def warm_up(self) -> None:
        with self._running():
            self._inference.warm_up()

    def run(
        self,
        step: int,
        summary_writer: tf.summary.SummaryWriter | None = None,
        pictures: bool = True,
        quiet: bool = False,
    ) -> dict[str, float]:
        """Evaluates, logs, and writes to `summary_writer` or else to the current one."""
        self._runs += 1
        drawn = self._config.num_visualizations if pictures and self._is_due_pictures(step) else 0
        drawings: dict[str, np.ndarray] = {}

        def observe(image: ImageResult, batch: int, index: int) -> None:
            if batch < drawn and image.pixels:
                drawings[f"eval_side_by_side_{batch}_{index}"] = self.painter.side_by_side(image)
            if not quiet and not index and batch % _BATCHES_BETWEEN_LOG_LINES == 0:
                logger.info("Finished eval step %d", batch)

        evaluation = self.evaluate(observe, batches_with_masks=drawn)
        if not quiet:
            eval_log.log(evaluation, step)
            eval_log.explain(evaluation, self._notes_said)
        with summary_writer.as_default() if summary_writer else contextlib.nullcontext():
            with tf.summary.record_if(True):
                eval_log.write_scalars(evaluation.tags, step)
                for tag, drawing in drawings.items():
                    eval_log.write_picture(tag, drawing, step)
            tf.summary.flush()
        return evaluation.tags

    def evaluate(
        self, observe: Observer | None = None, batches_with_masks: float = 0
    ) -> Evaluation:
        """One silent pass. Images carry masks if a metric needs them, and in the first batches."""
        scoreboard = self._scoreboard()
        losses: dict[str, list[float]] = collections.defaultdict(list)
        scores_masks = bool(metrics_builder.mask_sets(self._config))

        def outcomes() -> Iterator[Outcome]:
            for outcome in self._inference:
                if not losses:
                    self._check_metrics_fit(outcome)
                for tag, loss in outcome.losses.items():
                    losses[tag].append(float(loss))
                yield outcome

        with self._running():
            for number, unbatch in enumerate(self._by_batch(outcomes())):
                images = unbatch(with_masks=scores_masks or number < batches_with_masks)
                if self._is_classless:
                    images = map(image_results.without_classes, images)
                for index, image in enumerate(images):
                    scoreboard.add(image)
                    if observe:
                        observe(image, number, index)
        if not losses:
            raise InputError(
                "There is no image to evaluate.",
                place=", ".join(self._reader.tf_record_input_reader.input_path),
                fix="Point eval_input_reader.tf_record_input_reader.input_path at records.",
            )
        return scoreboard.result({tag: statistics.fmean(each) for tag, each in losses.items()})

    def _by_batch(
        self, outcomes: Iterator[Outcome]
    ) -> Iterator[Callable[..., Iterator[ImageResult]]]:
        """For each batch of images, what gives its results if told whether to include masks."""
        if self._tiling is None:
            return (functools.partial(image_results.unbatch, *outcome[:2]) for outcome in outcomes)
        merger = TileMerger(outcomes, self._tiling)
        return (functools.partial(merger.unbatch, batch) for batch in self._images)

    def _scoreboard(self) -> Scoreboard:
        num_classes = pipelines.family(self._pipeline.model).num_classes
        return metrics_builder.build(self._config, self._label_map, num_classes)

    @functools.cached_property
    def _inference(self) -> Inference:
        if self._tiling is None:
            return Inference(self._detector, self._images)
        model, preprocess = self._pipeline.model, self._detector.preprocess
        tiles = batch_builder.tile_batches(self._reader, model, preprocess, self._tiling)
        return Inference(self._detector, tiles)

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
