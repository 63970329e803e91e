"""The images on which an export is calibrated, compared and scored."""

from __future__ import annotations

import copy
import io
import itertools
import os
from collections.abc import Iterator

import numpy as np

from object_detection.builders import tiling_builder
from object_detection.config import families
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data import drawn
from object_detection.data.annotations import pictures, splits
from object_detection.engine.evaluation import datasets
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring import overlap

_COMPARED, _CALIBRATED, _SCORED = 16, 100, 500
_LONGEST_STRIDE = 20  # Skipped records are still read.
_DRAWN_SIZE = (480, 640)


class SampleImages:
    """`data` takes the place of the config's records. Annotations become records in `scratch`."""

    def __init__(
        self, pipeline: TrainEvalPipelineConfig, data: datasets.Data | None, scratch: str
    ) -> None:
        self._pipeline, self._data, self._scratch = pipeline, data, scratch
        self._tiling = tiling_builder.build(pipeline.model)
        self._evaluation = self._reader(
            [*pipeline.eval_input_reader, pipeline.train_input_reader][0]
        )
        self._has_own_evaluation = bool(data or pipeline.eval_input_reader)

    def to_compare_on(self) -> tuple[list[np.ndarray], str]:
        """The images, and the word for their kind."""
        if self._evaluation and (images := [*self._images(self._evaluation, _COMPARED)]):
            return images, "evaluation" if self._has_own_evaluation else "training"
        logger.info("The evaluation data is not at hand, so the export is checked on drawn images.")
        resizer = families.block(self._pipeline.model).image_resizer
        shapes = drawn.images(_COMPARED, size=pipelines.input_size(resizer) or _DRAWN_SIZE)
        contents = (pictures.encode_for_record(image).data for image in shapes)
        return [pictures.read(io.BytesIO(data), "drawn").rgb() for data in contents], "drawn"

    def to_calibrate_on(self) -> Iterator[np.ndarray]:
        try:
            reader = self._reader(self._pipeline.train_input_reader, splits.TRAIN)
        except InputError:
            if not self._data:
                raise
            reader = None  # The data has no training split.
        if reader is None and self._evaluation:
            logger.info("The training records are not at hand, so evaluation images calibrate.")
            reader = self._evaluation
        if reader is None or not datasets.image_count(reader):
            raise InputError(
                "int8 is calibrated on real images, and the config's records are not at hand.",
                place="train_input_reader",
                fix="Name records or annotations with --data, or use --format tflite.",
            )
        return self._images(reader, _CALIBRATED)

    def to_score_on(self) -> tuple[InputReader | None, int]:
        """A reader of a few hundred images at most, and their number."""
        if not self._evaluation or not self._has_own_evaluation:
            return None, 0
        reader = _thinned(self._evaluation, -(-datasets.image_count(self._evaluation) // _SCORED))
        return reader, datasets.image_count(reader)

    def _reader(self, configured: InputReader, split: str | None = None) -> InputReader | None:
        """None if its files are not at hand."""
        reader = _thinned(configured, 1)
        if self._data:
            scratch = os.path.join(self._scratch, split or "evaluation")
            os.makedirs(scratch, exist_ok=True)
            data = self._data._replace(split=split or self._data.split)
            datasets.redirect(reader, data, self._pipeline, scratch)
            return reader
        patterns = reader.tf_record_input_reader.input_path
        has_names = not reader.label_map_path or files.exists(reader.label_map_path)
        return reader if patterns and has_names and all(map(files.glob, patterns)) else None

    def _images(self, reader: InputReader, count: int) -> Iterator[np.ndarray]:
        """Up to `count`, from all over the records. A model of tiles gets tiles."""
        total = datasets.image_count(reader)
        if not total:
            return iter(())
        spread = _thinned(reader, min(total // count, _LONGEST_STRIDE))
        each = -(-count // total)
        views = (
            view
            for image, result in datasets.whole_images(self._pipeline, spread)
            for view in self._views(image, result.truth.boxes, each)
        )
        return itertools.islice(views, count)

    def _views(self, image: np.ndarray, boxes: np.ndarray, count: int) -> list[np.ndarray]:
        """The image, or the `count` tiles of it that hold the most objects."""
        if self._tiling is None:
            return [image]
        windows = self._tiling.windows((image.shape[0], image.shape[1]))
        fullest = np.argsort(-overlap.ioa(windows, boxes).sum(axis=1), kind="stable")[:count]
        return [
            image[top:bottom, left:right].copy() for top, left, bottom, right in windows[fullest]
        ]


def _thinned(reader: InputReader, stride: int) -> InputReader:
    thinned = copy.deepcopy(reader)
    thinned.sample_1_of_n_examples = max(reader.sample_1_of_n_examples, 1) * max(stride, 1)
    return thinned
