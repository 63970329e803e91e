"""Internal: configs to datasets of `Batch`es."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from object_detection.builders import preprocessor_builder, reader_builder, tiling_builder
from object_detection.config import families, value_checks
from object_detection.core.errors import InputError
from object_detection.core.types import Sample
from object_detection.data import tiles
from object_detection.data.augment.chain import Chain, Item
from object_detection.data.augment.draws import Draws
from object_detection.data.batching import Batcher, Preprocess, Row
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records.decoding import Decoder, learnable
from object_detection.data.records.stream import Shard
from object_detection.data.tracing import no_autograph
from object_detection.detectors.common.builders import resizers
from object_detection.ops.tiles import Tiling
from object_detection.protos.eval_pb2 import EvalConfig
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.train_pb2 import TrainConfig

_NO_STEPS = Chain()


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The way from a reader's records to batches."""

    reader: InputReader
    decoder: Decoder
    batcher: Batcher
    augment: Chain = _NO_STEPS
    one_pass: bool = False  # Every record once, in order, whatever the reader says.
    # Takes the place of the batcher's `preprocess`, given the number of a batch.
    preprocess_at: Callable[[tf.Tensor], Preprocess] | None = None
    random_tile: tiles.RandomTile | None = None  # Reads a part of each image, not all of it.

    def batches(
        self, batch_size: int, seed: int, shard: Shard, first_batch: int = 0
    ) -> tf.data.Dataset:
        if batch_size < 1:
            raise InputError(f"It is {batch_size}.", place="batch_size", fix="Set it to 1 or more.")
        # A resumed stream starts early enough for its first samples to have their partners.
        lookback = min(self.augment.lookback, first_batch * batch_size)
        start = first_batch * batch_size - lookback
        records = reader_builder.build_records(
            self.reader,
            seed=seed,
            batch_size=batch_size,
            shard=shard,
            start=start,
            one_pass=self.one_pass,
        )

        def row(item: Item) -> Row:
            position = item.number // shard.count
            return self._batcher_at(position // batch_size).row(item.sample, item.original_size)

        numbered = records.dataset.enumerate(start).map(
            no_autograph(lambda position, record: (position * shard.count + shard.index, record))
        )
        rows = self.augment.over(
            numbered, self._read, row, seed=seed, parallel_calls=records.parallel_calls
        )
        rows = rows.skip(lookback) if lookback else rows
        drop_remainder = self.reader.drop_remainder and not self.one_pass
        # Where no batch can be short, saying so makes the batch size static.
        always_full = batch_size == 1 if self.one_pass else not self.reader.num_epochs
        batches = self.batcher.batches(rows, batch_size, drop_remainder or always_full)
        return reader_builder.prefetched(batches, self.reader)

    def _read(self, record: tf.Tensor, draws: Draws) -> Sample:
        if self.random_tile is None:
            return self.decoder(record)
        return self.random_tile(self.decoder, record, draws)

    def _batcher_at(self, batch_number: tf.Tensor) -> Batcher:
        if self.preprocess_at is None:
            return self.batcher
        return dataclasses.replace(self.batcher, preprocess=self.preprocess_at(batch_number))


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
    preprocess_at: Callable[[tf.Tensor], Preprocess] | None = None,
) -> tf.data.Dataset:
    """One shard's augmented batches of `batch_size`, from batch number `first_batch` on."""
    recipe = training_recipe(train_config, reader, model_config, preprocess)
    recipe = dataclasses.replace(recipe, preprocess_at=preprocess_at)
    num_classes = recipe.batcher.num_classes
    if num_classes:
        # This comes last, as augmentation may drop or renumber classes.
        augment = recipe.augment.then(lambda sample, _: learnable(sample, num_classes))
        recipe = dataclasses.replace(recipe, augment=augment)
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


def tile_batches(
    reader: InputReader, model_config: DetectionModel, preprocess: Preprocess, tiling: Tiling
) -> tf.data.Dataset:
    """Every tile of the images of `evaluation_batches`, in order. A batch may span images."""
    recipe = evaluation_recipe(EvalConfig(), reader, model_config, preprocess)
    batcher = dataclasses.replace(recipe.batcher, original_images=False, original_masks=False)
    records = reader_builder.build_records(
        reader, seed=0, batch_size=1, shard=Shard(), one_pass=True
    )
    samples = records.dataset.flat_map(
        no_autograph(lambda record: tiles.all_tiles(recipe.decoder(record), tiling))
    )
    rows = samples.map(no_autograph(lambda tile: batcher.row(tile, tf.constant(tiling.size))))
    return reader_builder.prefetched(batcher.batches(rows, tiling.batch_size, False), reader)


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
            "The reader does not load the scores.",
            place="train_config.use_multiclass_scores",
            fix="Set `load_multiclass_scores: true` in train_input_reader.",
        )
    decoder = dataclasses.replace(
        _decoder(reader, model_config), class_scores=soft, image_labels=batcher.labeled_classes
    )
    augment = preprocessor_builder.build(
        train_config.data_augmentation_options, reader.num_keypoints
    )
    augment = dataclasses.replace(
        augment, num_steps=train_config.num_steps, samples_per_step=train_config.batch_size
    )
    tiling = tiling_builder.build(model_config)
    tile = tiles.RandomTile(tiling, model_config.tiling.background_fraction) if tiling else None
    return Recipe(reader, decoder, batcher, augment, random_tile=tile)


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
        _decoder(reader, model_config),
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
    recipe = dataclasses.replace(recipe, decoder=decoder, batcher=batcher, one_pass=False)
    return recipe.batches(batch_size, seed, shard)


def _decoder(reader: InputReader, model_config: DetectionModel) -> Decoder:
    decoder = reader_builder.build_decoder(reader, families.block(model_config).num_classes)
    return dataclasses.replace(decoder, pixel_range=PixelRange.of_model(model_config))


def _batcher(model_config: DetectionModel, preprocess: Preprocess, **settings: Any) -> Batcher:
    block = families.block(model_config)
    if block.image_resizer.WhichOneof("image_resizer_oneof"):  # A user's model may have none.
        settings["resize_method"] = resizers.build(block.image_resizer).method
    labeled = families.capabilities(model_config).uses_labeled_classes
    return Batcher(preprocess, block.num_classes, labeled_classes=labeled, **settings)


def _max_objects(reader: InputReader) -> int:
    value_checks.require_field(reader, "max_number_of_boxes")
    return reader.max_number_of_boxes
