"""Internal: configs to the datasets of `(features, labels)` that `inputs` gives."""

from __future__ import annotations

import copy
import functools
import random
from collections.abc import Mapping
from typing import TypeAlias

import tensorflow as tf

from object_detection.builders import batch_builder, model_builder
from object_detection.builders.reader_builder import require_type
from object_detection.compat import batches
from object_detection.config import families
from object_detection.core import model as core_model
from object_detection.data.batching import Preprocess
from object_detection.data.records.stream import Shard
from object_detection.data.tracing import no_autograph
from object_detection.protos.eval_pb2 import EvalConfig
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.train_pb2 import TrainConfig

Params = Mapping[str, int] | None
Context: TypeAlias = tf.distribute.InputContext | None


def train_input(
    train_config: TrainConfig,
    train_input_config: InputReader,
    model_config: DetectionModel,
    model: core_model.DetectionModel | None = None,
    params: Params = None,
    input_context: Context = None,
) -> tf.data.Dataset:
    """Augmented `(features, labels)` batches, as docs/inputs.md describes them.

    `model.preprocess` resizes and normalises; without a model, `model_config` says how.
    `params["batch_size"]` beats the config's. With `input_context`, this is one worker's share.
    """
    require_type("train_config", train_config, TrainConfig)
    require_type("train_input_config", train_input_config, InputReader)
    preprocess = _preprocess(model, model_config)
    recipe = batch_builder.training_recipe(
        train_config, train_input_config, model_config, preprocess
    )
    seed = train_config.seed if train_config.HasField("seed") else None
    return _dicts(recipe, train_config.batch_size, params, input_context, seed)


def eval_input(
    eval_config: EvalConfig,
    eval_input_config: InputReader,
    model_config: DetectionModel,
    model: core_model.DetectionModel | None = None,
    params: Params = None,
    input_context: Context = None,
) -> tf.data.Dataset:
    """Like `train_input`, without augmentation. The reader says how often to repeat."""
    require_type("eval_config", eval_config, EvalConfig)
    require_type("eval_input_config", eval_input_config, InputReader)
    if eval_config.force_no_resize and isinstance(model_config, DetectionModel):
        model_config = copy.deepcopy(model_config)
        families.block(model_config).image_resizer.identity_resizer.SetInParent()
    preprocess = _preprocess(model, model_config)
    recipe = batch_builder.evaluation_recipe(
        eval_config, eval_input_config, model_config, preprocess
    )
    return _dicts(recipe, eval_config.batch_size, params, input_context, seed=0)


def share(batch_size: int, context: Context) -> tuple[int, Shard]:
    """One replica's part of a global `batch_size`, and its worker's shard."""
    if context is None:
        return batch_size, Shard()
    shard = Shard(context.input_pipeline_id, context.num_input_pipelines)
    return context.get_per_replica_batch_size(batch_size), shard


def fresh_seed() -> int:
    """A seed that `tf.random.set_seed` fixes, where TensorFlow runs eagerly."""
    if tf.executing_eagerly():
        return int(tf.random.uniform([], maxval=2**31, dtype=tf.int64))
    return random.getrandbits(31)


def _preprocess(
    model: core_model.DetectionModel | None, model_config: DetectionModel
) -> Preprocess:
    require_type("model_config", model_config, DetectionModel)
    if model is not None:
        # A user's method may branch on tensors, which needs AutoGraph.
        return tf.function(lambda images: model.preprocess(images))
    return model_builder.build_preprocessor(model_config)


def _dicts(
    recipe: batch_builder.Recipe,
    batch_size: int,
    params: Params,
    context: Context,
    seed: int | None,
) -> tf.data.Dataset:
    batch_size, shard = share((params or {}).get("batch_size", batch_size), context)
    seed = fresh_seed() if seed is None else seed
    convert = functools.partial(batches.to_dicts, include_source_id=recipe.reader.include_source_id)
    return batch_builder.public_batches(recipe, batch_size, shard, seed).map(no_autograph(convert))
