"""Scores several models on the same images, and lists where their configs differ."""

from __future__ import annotations

import dataclasses
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from object_detection.config import schema
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.log import Progress, logger
from object_detection.data.annotations.sources import Options
from object_detection.data.records import own_records, tfrecord, writing
from object_detection.engine.autoconfig.continuing import images_of
from object_detection.engine.evaluation import datasets
from object_detection.inference import evaluation, export_folder
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring import bootstrap, outcomes
from object_detection.scoring.bootstrap import Estimate
from object_detection.scoring.types import ImageResult

_NAME_DATA = "Name images that none of them has trained on with --data."


@dataclasses.dataclass(frozen=True)
class Entry:
    """One model's figures. `gain` is its mAP less the first model's."""

    model: str
    step: int | None
    map: Estimate
    map_at_50: Estimate
    gain: Estimate | None
    class_ap: dict[str, float]
    config: dict[str, str | None]  # The fields in which the models differ. None is unset.


@dataclasses.dataclass(frozen=True)
class Comparison:
    entries: list[Entry]
    images: int
    classes: list[str]  # That the means are over.

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {name: _plain(value) for name, value in vars(entry).items()} | {"images": self.images}
            for entry in self.entries
        ]


def _plain(value: object) -> object:
    return value._asdict() if isinstance(value, Estimate) else value


def compare(models: Sequence[str], data: datasets.Data | None, progress: Progress) -> Comparison:
    if len(models) < 2:
        raise InputError("There is nothing to compare with.", fix="Name two models or more.")
    pipelines = [evaluation.open_model(model, None).pipeline for model in models]
    results, images = [], [list[ImageResult]() for _ in models]
    with tempfile.TemporaryDirectory() as scratch:
        data = data or _common_validation(models, pipelines, scratch)
        for model, kept in zip(models, images, strict=True):
            request = evaluation.Request(model, data=data, observe=kept.append)
            results.append(evaluation.evaluate(request, progress))
    ids = [{name: id_ for id_, name in each.evaluation.names.items()} for each in results]
    present = [n for n, id_ in ids[0].items() if results[0].evaluation.counts.objects[id_]]
    shared = [name for name in present if all(name in known for known in ids)]
    if not shared:
        raise InputError("The data has no object of a class that all know.", fix=_NAME_DATA)
    if partly := sorted(set().union(*ids) - set(ids[0]).intersection(*ids)):
        logger.info("Not in the means, as not all know them: %s.", wording.listed(partly))

    taken = bootstrap.draws(len(images[0]))
    images = [[*map(outcomes.boxes_of, kept)] for kept in images]
    figures = [
        bootstrap.mean_aps(kept, [known[n] for n in shared], taken)
        for kept, known in zip(images, ids, strict=True)
    ]
    entries: list[Entry] = []
    for model, result, kept, own, config in zip(
        models, results, images, figures, _differences(models, pipelines), strict=True
    ):
        names = result.evaluation.names
        class_ap = {names[id_]: ap for id_, ap in bootstrap.class_aps(kept).items() if id_ in names}
        # Both see the same draw, so what makes a draw easy or hard cancels out.
        gain = Estimate.of(np.subtract(own[0], figures[0][0])) if entries else None
        means = Estimate.of(own[0]), Estimate.of(own[1])
        entries.append(Entry(model, result.step, *means, gain, class_ap, config))
    return Comparison(entries, len(images[0]), shared)


def _common_validation(
    models: Sequence[str], pipelines: Sequence[TrainEvalPipelineConfig], scratch: str
) -> datasets.Data:
    """The images that validate every model, with the labels of the last."""
    held_out = []
    for model, pipeline in zip(models, pipelines, strict=True):
        keys = next(map(images_of, pipeline.eval_input_reader), None)
        if keys is None:
            raise InputError("Its validation records are not at hand.", place=model, fix=_NAME_DATA)
        held_out.append(keys)
    if not (common := set.intersection(*held_out)):
        raise InputError("No image validates all of these models.", fix=_NAME_DATA)
    logger.info(
        "Scoring the %s that validate all, with the labels of %s. They chose the best checkpoints,"
        " so --data with test images is fairer.",
        wording.counted(len(common), "image"),
        models[-1],
    )
    maps = [export_folder.label_map_of(pipeline) for pipeline in pipelines]
    number_alike = len({str(each and each.names) for each in maps}) == 1

    def examples() -> Iterator[tf.train.Example]:
        patterns = pipelines[-1].eval_input_reader[0].tf_record_input_reader.input_path
        for record in (r for path in tfrecord.expand(patterns) for r in tfrecord.read(path)):
            example = tf.train.Example.FromString(record.content)
            if not number_alike and own_records.has_only_ids(example):
                problem = "These records name no classes, and the models number them differently."
                raise InputError(problem, place=record.location.path, fix=_NAME_DATA)
            if own_records.image_key(example) in common:
                yield example

    writing.write_records(os.path.join(scratch, "val.record"), examples())
    return datasets.Data(scratch, None, Options())


def _differences(
    models: Sequence[str], pipelines: Sequence[TrainEvalPipelineConfig]
) -> list[dict[str, str | None]]:
    """Paths into a model's own folder count from there, so that they do not all differ."""
    configs: list[Mapping[str, str]] = []
    for model, pipeline in zip(models, pipelines, strict=True):
        folder = os.path.join(os.path.abspath(model), "")
        values = schema.values_by_path(pipeline).items()
        configs.append({path: text.removeprefix(folder) for path, text in values})
    paths = dict.fromkeys(path for config in configs for path in config)
    differing = [path for path in paths if len({config.get(path) for config in configs}) > 1]
    return [{path: config.get(path) for path in differing} for config in configs]
