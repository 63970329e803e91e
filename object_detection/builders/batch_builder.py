"""Internal: configs to datasets of `Batch`es."""

from __future__ import annotations

import dataclasses
from typing import Any

import tensorflow as tf

from object_detection.builders import preprocessor_builder, reader_builder
from object_detection.builders.models import resizers
from object_detection.config import pipeline
from object_detection.core.errors import InputError
from object_detection.data.augment.draws import Draws, Step, in_turn
from object_detection.data.batching import Batcher, Preprocess, Row
from object_detection.data.decoding import Decoder, learnable
from object_detection.data.stream import Shard
from object_detection.data.tracing import plain
from object_detection.protos.eval_pb2 import EvalConfig
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.train_pb2 import TrainConfig


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The way from a reader's records to batches."""

    reader: InputReader
    decoder: Decoder
    batcher: Batcher
    augment: Step | None = None
    one_pass: bool = False  # Every record once, in order, whatever the reader says.

    def batches(
        self, batch_size: int, seed: int, shard: Shard, first_batch: int = 0
    ) -> tf.data.Dataset:
        if batch_size < 1:
            raise InputError(f"it is {batch_size}", place="batch_size", fix="set it to 1 or more")
        start = first_batch * batch_size
        records = reader_builder.build_records(
            self.reader,
            seed=seed,
            batch_size=batch_size,
            shard=shard,
            start=start,
            one_pass=self.one_pass,
        )

        def row(position: tf.Tensor, record: tf.Tensor) -> Row:
            sample = self.decoder(record)
            size = tf.shape(sample.image)[:2]
            if self.augment:
                draws = Draws(seed % 2**63, position * shard.count + shard.index)
                sample = self.augment(sample, draws)
            return self.batcher.row(sample, size)

        rows = records.dataset.enumerate(start).map(plain(row), records.parallel_calls)
        drop_remainder = self.reader.drop_remainder and not self.one_pass
        # An endless stream has no short batch, and saying so makes the batch size static.
        endless = not self.one_pass and not self.reader.num_epochs
        batches = self.batcher.batches(rows, batch_size, drop_remainder or endless)
        return reader_builder.prefetched(batches, self.reader)


def training_batches(
    train_config: TrainConfig,
    reader: InputReader,
    model_config: DetectionModel,
    preprocess: Preprocess,
    *,
    batch_size: int,
    seed: int,
    first_batch: int = 0,
    shard_index: int = 0,
    shard_count: int = 1,
) -> tf.data.Dataset:
    """One shard's augmented batches of `batch_size`, from batch number `first_batch` on."""
    recipe = training_recipe(train_config, reader, model_config, preprocess)
    num_classes = recipe.batcher.num_classes
    if recipe.augment and num_classes:
        # This comes last, as augmentation may drop or renumber classes.
        steps = [recipe.augment, lambda sample, _: learnable(sample, num_classes)]
        recipe = dataclasses.replace(recipe, augment=in_turn(steps))
    return recipe.batches(batch_size, seed, Shard(shard_index, shard_count), first_batch)


def evaluation_batches(
    eval_config: EvalConfig,
    reader: InputReader,
    model_config: DetectionModel,
    preprocess: Preprocess,
    *,
    batch_size: int | None = None,
) -> tf.data.Dataset:
    """One pass over the records in their order, with every object. The last batch may be short."""
    recipe = evaluation_recipe(eval_config, reader, model_config, preprocess)
    return recipe.batches(batch_size or eval_config.batch_size, 0, Shard())


def training_recipe(
    train_config: TrainConfig,
    reader: InputReader,
    model_config: DetectionModel,
    preprocess: Preprocess,
) -> Recipe:
    batcher = _batcher(
        model_config,
        preprocess,
        max_objects=_max_objects(reader),
        merge_equal_boxes=train_config.merge_multiple_label_boxes,
        original_images=train_config.retain_original_images,
        original_additional_channels=True,
    )
    soft = reader.load_multiclass_scores and train_config.use_multiclass_scores
    if train_config.use_multiclass_scores and not soft:
        raise InputError(
            "the reader does not load the scores",
            place="train_config.use_multiclass_scores",
            fix="set `load_multiclass_scores: true` in train_input_reader",
        )
    decoder = reader_builder.build_decoder(reader, batcher.num_classes)
    if batcher.labeled_classes:
        decoder = dataclasses.replace(decoder, image_labels=True)
    augment = preprocessor_builder.build(
        train_config.data_augmentation_options, reader.num_keypoints
    )
    return Recipe(reader, dataclasses.replace(decoder, class_scores=soft), batcher, augment)


def evaluation_recipe(
    eval_config: EvalConfig,
    reader: InputReader,
    model_config: DetectionModel,
    preprocess: Preprocess,
) -> Recipe:
    batcher = _batcher(
        model_config,
        preprocess,
        names=True,
        original_images=eval_config.retain_original_images,
        original_additional_channels=eval_config.retain_original_image_additional_channels,
        original_masks=True,
    )
    decoder = dataclasses.replace(
        reader_builder.build_decoder(reader, batcher.num_classes),
        class_scores=False,
        image_labels=True,
        all_classes_by_default=eval_config.image_classes_field_map_empty_to_ones,
    )
    return Recipe(reader, decoder, batcher, one_pass=True)


def public_batches(recipe: Recipe, batch_size: int, shard: Shard, seed: int) -> tf.data.Dataset:
    """Batches as `inputs` promises them: with every field, and just as the reader asks."""
    batcher = dataclasses.replace(
        recipe.batcher, max_objects=_max_objects(recipe.reader), names=True, original_masks=False
    )
    decoder = dataclasses.replace(recipe.decoder, image_labels=True)
    return Recipe(recipe.reader, decoder, batcher, recipe.augment).batches(batch_size, seed, shard)


def _batcher(model_config: DetectionModel, preprocess: Preprocess, **settings: Any) -> Batcher:
    family = pipeline.family(model_config)
    if family.image_resizer.WhichOneof("image_resizer_oneof"):  # A user's model may have none.
        settings["resize_method"] = resizers.build(family.image_resizer).method
    labeled = model_config.center_net.object_center_params.use_labeled_classes
    return Batcher(preprocess, family.num_classes, labeled_classes=labeled, **settings)


def _max_objects(reader: InputReader) -> int:
    if reader.max_number_of_boxes < 1:
        raise InputError(
            f"it is {reader.max_number_of_boxes}",
            place="max_number_of_boxes",
            fix="set it to the largest number of objects in one image",
        )
    return reader.max_number_of_boxes
