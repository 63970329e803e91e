"""The override keys that `train_loop` and `merge_external_params_with_configs` take."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from google.protobuf.message import Message

from object_detection.config import families, parts, schema
from object_detection.config import pipeline as pipelines
from object_detection.config.parts import Configs
from object_detection.config.text import scalars
from object_detection.core import wording
from object_detection.core.errors import InputError, InputTypeError
from object_detection.core.log import logger
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.losses_pb2 import SigmoidFocalClassificationLoss
from object_detection.protos.model_pb2 import DetectionModel

Override = Callable[[Configs, Any], None]

_NAMED_READER_FIELDS = (
    "input_path",
    "label_map_path",
    "shuffle",
    "mask_type",
    "sample_1_of_n_examples",
)


def apply(configs: Configs, params: Mapping[str, object]) -> None:
    """Edits `configs`. None and "" are skipped, and an unknown key gets a warning."""
    for key, value in params.items():
        if value is None or (isinstance(value, str) and not value):
            continue
        try:
            _apply_one(configs, key, value)
        except InputError as error:
            raise type(error)(error.problem, place=f"override `{key}`", fix=error.fix) from None


def _apply_one(configs: Configs, key: str, value: object) -> None:
    if key in _OVERRIDES:
        _OVERRIDES[key](configs, value)
    elif key in _family_keys():
        _set_in_family(configs["model"], key, value)
    elif ":" in key:
        _set_in_named_reader(configs, key, value)
    elif "." in key and key.partition(".")[0] in parts.SINGLE_KEYS:
        _set_by_path(configs, key, value)
    else:
        nearest = wording.nearest(key, [*_OVERRIDES, *_family_keys()], cutoff=0.8)
        hint = f" Did you mean `{nearest}`?" if nearest else ""
        logger.warning("The config override `%s` is unknown and has no effect.%s", key, hint)


def _family_keys() -> list[str]:
    return [key for family in families.FAMILIES.values() for key in family.override_keys]


def _set_in_family(model: DetectionModel, key: str, value: object) -> None:
    find = families.of(model).override_keys.get(key) if families.is_known(model) else None
    if find is None:
        logger.warning("`%s` has no effect on this model.", key)
    for block in find(model) if find else ():
        _replace(block, key, value)


def _replace(message: Message, name: str, value: object) -> None:
    if isinstance(message, InputReader) and name == "input_path":  # It lies one block down.
        if message.HasField("external_input_reader"):
            raise InputTypeError("Only a `tf_record_input_reader` has input paths.")
        message = message.tf_record_input_reader
    field = message.DESCRIPTOR.fields_by_name[name]
    values = [value]
    if schema.is_repeated(field):
        if isinstance(value, Iterable) and not isinstance(value, str):
            values = list(value)
        message.ClearField(name)
    for item in values:
        scalars.store(message, field, os.fspath(item) if isinstance(item, os.PathLike) else item)


def _setter(find: Callable[[Configs], Iterable[Message]], name: str) -> Override:
    """Sets field `name` in each of the messages that `find` returns."""

    def override(configs: Configs, value: object) -> None:
        for message in find(configs):
            _replace(message, name, value)

    return override


def _part(key: str) -> Callable[[Configs], list[Message]]:
    return lambda configs: [configs[key]]


def _eval_readers(configs: Configs) -> list[InputReader]:
    return list(configs.get("eval_input_configs", ()))


def _all_readers(configs: Configs) -> list[InputReader]:
    return [configs["train_input_config"], *_eval_readers(configs)]


def _only_eval_reader(configs: Configs) -> list[InputReader]:
    readers = _eval_readers(configs)
    if len(readers) != 1:
        raise InputError(
            f"This needs exactly one `eval_input_reader`, and the config has {len(readers)}.",
            fix="Give each reader a `name`, and use the key `eval_input_configs:NAME:FIELD`."
            if readers
            else "Add one to the config.",
        )
    return readers


def _model_block(configs: Configs) -> list[Message]:
    return [getattr(configs["model"], families.of(configs["model"]).name)]


def _focal_loss(configs: Configs) -> list[SigmoidFocalClassificationLoss]:
    model = configs["model"]
    find = families.is_known(model) and families.of(model).classification_loss
    if not (find and find(model).HasField("weighted_sigmoid_focal")):
        raise InputTypeError("The classification loss is not `weighted_sigmoid_focal`.")
    return [find(model).weighted_sigmoid_focal]


def _optimizer(configs: Configs) -> Any:
    optimizer = configs["train_config"].optimizer
    if optimizer.WhichOneof("optimizer") is None:
        raise InputTypeError("The config has no optimizer.", fix="Add `train_config.optimizer`.")
    return getattr(optimizer, optimizer.WhichOneof("optimizer"))


def _set_momentum(configs: Configs, value: float) -> None:
    optimizer = _optimizer(configs)
    if "momentum_optimizer_value" not in optimizer.DESCRIPTOR.fields_by_name:
        raise InputTypeError("Adam has no momentum to set.", fix="Leave this override out.")
    optimizer.momentum_optimizer_value = min(max(value, 0.0), 1.0)


def _set_learning_rate(configs: Configs, value: float) -> None:
    rate = _optimizer(configs).learning_rate
    kind = rate.WhichOneof("learning_rate")
    if kind is None:
        raise InputTypeError("The optimizer has no `learning_rate` block.", fix="Add one.")
    schedule, main_field = getattr(rate, kind), pipelines.MAIN_RATE_FIELDS[kind]
    before = getattr(schedule, main_field)
    _replace(schedule, main_field, value)
    factor = value / before if before else 1.0
    if kind == "cosine_decay_learning_rate":
        # Rounding must not lift a warm-up rate that equalled the base above it.
        is_below_base = schedule.warmup_learning_rate <= before
        warmup = schedule.warmup_learning_rate * factor
        schedule.warmup_learning_rate = min(warmup, value) if is_below_base else warmup
    elif kind == "manual_step_learning_rate":
        for stage in schedule.schedule:
            stage.learning_rate *= factor


def _set_loss_ratio(configs: Configs, value: float) -> None:
    model = configs["model"]
    if set_ratio := families.is_known(model) and families.of(model).set_loss_ratio:
        set_ratio(model, value)
    else:
        logger.warning("`classification_localization_weight_ratio` has no effect on this model.")


def _set_dataset_weights(configs: Configs, weights: Sequence[float]) -> None:
    reader = configs["train_input_config"]
    if len(weights) != len(reader.sample_from_datasets_weights):
        raise InputError(
            f"The config has {len(reader.sample_from_datasets_weights)} weights, "
            f"and the override has {len(weights)}.",
            fix="Give one for each.",
        )
    _replace(reader, "sample_from_datasets_weights", weights)


def _set_in_named_reader(configs: Configs, key: str, value: object) -> None:
    group, *rest = key.split(":")
    groups = {
        "train_input_config": _all_readers(configs)[:1],
        "eval_input_configs": _eval_readers(configs),
    }
    if group not in groups or len(rest) != 2 or rest[1] not in _NAMED_READER_FIELDS:
        raise InputError(
            "This is not a valid key.",
            fix="Write `train_input_config:NAME:FIELD` or `eval_input_configs:NAME:FIELD`, where "
            f"FIELD is one of {wording.listed(_NAMED_READER_FIELDS)}.",
        )
    name, field = rest
    readers = [reader for reader in groups[group] if reader.name == name]
    if len(readers) != 1:
        names = wording.listed(repr(reader.name) for reader in groups[group])
        raise InputError(
            f"{len(readers)} readers are named {name!r}.",
            fix=f"Name exactly one. The config's names are: {names}.",
        )
    _replace(readers[0], field, value)


def _set_by_path(configs: Configs, key: str, value: object) -> None:
    first, *names = key.split(".")
    item: Any = configs.get(first)
    parent = item
    for name in names:
        is_block = hasattr(item, "ListFields")
        present = {field.name: part for field, part in item.ListFields()} if is_block else {}
        if name not in present:
            nearest = wording.nearest(name, present, cutoff=0.8)
            raise InputError(
                f"The config does not set `{name}` there.",
                fix=f"Did you mean `{nearest}`?"
                if nearest
                else "This form only changes set fields. Use `config_override` to add one.",
            )
        parent, item = item, present[name]
    if hasattr(item, "ListFields"):
        raise InputError(f"`{names[-1]}` is a block.", fix="Name one of its fields.")
    _replace(parent, names[-1], value)


def _set_steps(configs: Configs, value: float) -> None:
    _replace(configs["train_config"], "num_steps", int(value))


def _set_batch_size(configs: Configs, value: float) -> None:
    _replace(configs["train_config"], "batch_size", max(1, round(value)))


_TRAIN, _EVAL, _TRAIN_READER = map(_part, ("train_config", "eval_config", "train_input_config"))

_OVERRIDES: dict[str, Override] = {
    "train_input_path": _setter(_TRAIN_READER, "input_path"),
    "append_train_input_path": _setter(_TRAIN_READER, "input_path"),
    "eval_input_path": _setter(_only_eval_reader, "input_path"),
    "append_eval_input_path": _setter(_only_eval_reader, "input_path"),
    "train_shuffle": _setter(_TRAIN_READER, "shuffle"),
    "eval_shuffle": _setter(_only_eval_reader, "shuffle"),
    "label_map_path": _setter(_all_readers, "label_map_path"),
    "mask_type": _setter(_all_readers, "mask_type"),
    "sample_1_of_n_eval_examples": _setter(_eval_readers, "sample_1_of_n_examples"),
    "eval_num_epochs": _setter(_eval_readers, "num_epochs"),
    "train_steps": _set_steps,
    "batch_size": _set_batch_size,
    "use_bfloat16": _setter(_TRAIN, "use_bfloat16"),
    "learning_rate": _set_learning_rate,
    "momentum_optimizer_value": _set_momentum,
    "classification_localization_weight_ratio": _set_loss_ratio,
    "focal_loss_gamma": _setter(_focal_loss, "gamma"),
    "focal_loss_alpha": _setter(_focal_loss, "alpha"),
    "num_classes": _setter(_model_block, "num_classes"),
    "eval_with_moving_averages": _setter(_EVAL, "use_moving_averages"),
    "retain_original_images_in_eval": _setter(_EVAL, "retain_original_images"),
    "retain_original_image_additional_channels_in_eval": _setter(
        _EVAL, "retain_original_image_additional_channels"
    ),
    "sample_from_datasets_weights": _set_dataset_weights,
}
