"""The config for training on from a model of the user's, with other data: `--from`."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import os
from collections.abc import Callable, Iterable

import tensorflow as tf

from object_detection.builders import schedule_builder
from object_detection.checkpoints import classes
from object_detection.config import families
from object_detection.config import label_map as label_maps
from object_detection.config.label_map import LabelMap
from object_detection.config.text import text_files
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data.annotations import splits
from object_detection.data.convert import Heritage
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import own_records, tfrecord
from object_detection.engine import file_checks
from object_detection.engine.autoconfig import fitted, thinning
from object_detection.engine.autoconfig.facts import DataFacts, Machine
from object_detection.engine.autoconfig.records import Records
from object_detection.protos.input_reader_pb2 import PNG_MASKS, InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_HIGH_SCORE_THRESHOLD = 0.1


@dataclasses.dataclass(frozen=True)
class Earlier:
    """The model to go on from. It is opened late, as a run that resumes does not need it."""

    address: str
    find: Callable[[], tuple[TrainEvalPipelineConfig, str]]  # Its config and its checkpoint.

    @functools.cached_property
    def _found(self) -> tuple[TrainEvalPipelineConfig, str]:
        return self.find()

    @property
    def pipeline(self) -> TrainEvalPipelineConfig:
        return self._found[0]

    @property
    def prefix(self) -> str:
        return self._found[1] if files.is_url(self._found[1]) else os.path.abspath(self._found[1])

    @functools.cached_property
    def heritage(self) -> Heritage:
        known = classes.of_checkpoint(self.prefix) or classes.of_pipeline(self.pipeline)
        if known is None or not self.pipeline.train_config.optimizer.WhichOneof("optimizer"):
            lacks = "label map" if known is None else "optimizer"
            fix = "Name a run's model_dir, or an export that `object-detection export` wrote."
            raise InputError(f"Its config has no {lacks} at hand.", place=self.address, fix=fix)
        return Heritage(known, PixelRange.of_model(self.pipeline.model))

    @functools.cached_property
    def splits(self) -> dict[bytes, str]:
        """That of each image which it trained or validated on, by `own_records.image_key`."""
        found = dict.fromkeys(images_of(self.pipeline.train_input_reader) or (), splits.TRAIN)
        for reader in self.pipeline.eval_input_reader[:1]:
            keys = images_of(reader)
            if keys is None:
                logger.warning(
                    "The validation records of %s are not at hand, so other images may validate"
                    " now. If it trained on those, their scores will be too high.",
                    self.address,
                )
            found |= dict.fromkeys(keys or (), splits.VAL)
        return found


def images_of(reader: InputReader) -> set[bytes] | None:
    """The `own_records.image_key` of each. None if the records are not at hand."""
    with contextlib.suppress(InputError):
        if paths := reader.tf_record_input_reader.input_path:
            return _keys(paths)
    return None


def _keys(patterns: Iterable[str]) -> set[bytes]:
    records = (record for path in tfrecord.expand(patterns) for record in tfrecord.read(path))
    return {own_records.image_key(tf.train.Example.FromString(r.content)) for r in records}


def config_text(
    earlier: Earlier,
    records: Records,
    drafted: Records,
    facts: DataFacts,
    machine: Machine,
    mirror: bool,
    minutes: float | None,
) -> str:
    """Its own config, with new data, room for new classes, and a schedule for that data."""
    pipeline = copy.deepcopy(earlier.pipeline)
    block = families.block(pipeline.model)
    block.num_classes = max(block.num_classes, facts.num_classes)
    suppression = families.capabilities(pipeline.model).suppression
    if suppression and suppression.max_total_detections < facts.most_objects:
        families.set_max_detections(pipeline.model, facts.most_objects)
    if suppression and suppression.score_threshold > _HIGH_SCORE_THRESHOLD:
        logger.warning(
            "%s drops scores under %g, as an export for deployment may. That lowers the mAP of the"
            " new run: to undo it, set its score_threshold to 0.01.",
            earlier.address,
            suppression.score_threshold,
        )

    config = pipeline.train_config
    steps = fitted.usual_steps(facts.images, max(config.batch_size, 1))
    config.CopyFrom(schedule_builder.stretched(config, steps))
    for field in ("seed", "pretrained_backbone"):
        config.ClearField(field)
    config.fine_tune_checkpoint, config.fine_tune_checkpoint_type = earlier.prefix, "full"
    config.checkpoints_to_keep = config.checkpoints_to_keep or fitted.CHECKPOINTS_KEPT
    for step in [] if mirror else list(config.data_augmentation_options):
        if step.HasField("random_horizontal_flip"):
            config.data_augmentation_options.remove(step)
    if pipeline.eval_config.use_moving_averages and config.optimizer.use_moving_average:
        logger.info("Training goes on from the plain weights, and not from their moving averages.")

    _point_readers(pipeline, records, facts)
    _thin(pipeline, facts, machine, minutes)
    _report_classes(earlier, label_maps.load(drafted.label_map, Findings()), facts)
    _report_validation(earlier, drafted)
    return text_files.to_text(pipeline)


def _point_readers(pipeline: TrainEvalPipelineConfig, records: Records, facts: DataFacts) -> None:
    train = pipeline.train_input_reader
    if not pipeline.eval_input_reader:
        kinds = {name: getattr(train, name) for name in ("load_instance_masks", "num_keypoints")}
        pipeline.eval_input_reader.add(shuffle=False, num_epochs=1, **kinds)
    del pipeline.eval_input_reader[1 if records.val else 0 :]
    if records.val:
        pipeline.train_config.evaluation.times = pipeline.train_config.evaluation.times or 3
    else:
        pipeline.train_config.ClearField("evaluation")
    steps = pipeline.train_config.data_augmentation_options
    crowding = 2 if any(step.HasField("random_mosaic") for step in steps) else 1
    readers = [train, *pipeline.eval_input_reader]
    for reader, paths in zip(readers, (records.train, records.val), strict=False):
        reader.label_map_path = records.label_map
        reader.tf_record_input_reader.input_path[:] = paths
        reader.ClearField("sample_from_datasets_weights")
        reader.max_number_of_boxes = max(reader.max_number_of_boxes, crowding * facts.most_objects)
        if reader.load_instance_masks and records.are_converted:
            reader.mask_type = PNG_MASKS


def _thin(
    pipeline: TrainEvalPipelineConfig, facts: DataFacts, machine: Machine, minutes: float | None
) -> None:
    """The earlier run's validation set may have been far larger. Tiles make any set slow."""
    for reader in pipeline.eval_input_reader:
        stride = before = max(reader.sample_1_of_n_examples, 1)
        most = thinning.at_most(facts)
        if not pipeline.model.HasField("tiling") and (minutes or stride > most):
            wanted = thinning.for_minutes(facts, machine, minutes) if minutes else most
            stride = thinning.keeping_classes(wanted, facts)
        thinning.report(stride, facts)
        if stride != before:
            reader.sample_1_of_n_examples = stride
            if stride == 1:
                logger.info("Validation takes every image now, and not one in %d.", before)


def _report_classes(earlier: Earlier, now: LabelMap, facts: DataFacts) -> None:
    known, present = earlier.heritage.classes.names, set(facts.object_classes.tolist())
    new = [f"{name!r} (id {id_})" for id_, name in now.names.items() if id_ not in known]
    added = f" New are {wording.listed(new)}." if new else ""
    logger.info("Going on from %s, whose classes keep their ids.%s", earlier.prefix, added)
    if absent := [repr(name) for id_, name in known.items() if id_ not in present]:
        logger.warning(
            "No training image has %s, so the model will forget those. To keep them, train on the"
            " old images together with the new.",
            wording.listed(absent),
        )


def _report_validation(earlier: Earlier, records: Records) -> None:
    now = _keys(records.val) if records.val else set()
    before = {key for key, split in earlier.splits.items() if split == splits.VAL}
    if gone := len(before - now):
        logger.warning(
            "Of the %s that validated %s, %d do not validate here, as this data lacks them or has"
            " them as other files. `object-detection compare` scores both runs on the same images.",
            wording.counted(len(before), "image"),
            earlier.address,
            gone,
        )
    beside = file_checks.in_folder(os.path.dirname(records.train[0]), file_checks.RECORDS)
    tests = [path for path in beside if splits.named_by([os.path.basename(path)]) == splits.TEST]
    for kind, keys in ("validation", now), ("test", _keys(tests) if tests else ()):
        if seen := sum(earlier.splits.get(key) == splits.TRAIN for key in keys):
            said = "%s trained on %d of the %s images, so scores on them will be too high."
            logger.warning(said, earlier.address, seen, kind)
