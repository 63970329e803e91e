"""Changes one field of a config by its path, as `--set train_config.batch_size=8` does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from google.protobuf.message import Message

from object_detection.config import schema
from object_detection.config.text import hints, scalars, text_parser
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_STEP = re.compile(r"(?P<name>\w+)(?:\[(?P<index>[^\]]+)\])?")
_DOT_OUTSIDE_BRACKETS = re.compile(r"\.(?![^\[]*\])")


def as_assignments(settings: Mapping[str, object] | Iterable[str]) -> list[str]:
    """From values by their paths, or from texts that are `PATH=VALUE` already."""
    if isinstance(settings, Mapping):
        return [f"{path}={value}" for path, value in settings.items()]
    return [settings] if isinstance(settings, str) else list(settings)


def set_field(pipeline: TrainEvalPipelineConfig, assignment: str) -> None:
    """Applies `PATH=VALUE`. On a fault it raises, and the config is as it was.

    PATH is dotted, with `[0]` or `[name]` to pick one of several blocks. VALUE is config text,
    except that a string needs no quotes. It replaces the field, a list or block included.
    """
    path, equals, value = (part.strip() for part in assignment.partition("="))
    changed = TrainEvalPipelineConfig()
    changed.CopyFrom(pipeline)
    try:
        if not (path and equals):
            raise InputError("This is not PATH=VALUE.", fix="Write train_config.batch_size=8.")
        _assign(changed, path, value)
    except InputError as error:
        raise InputError(error.problem, place=f"--set {assignment}", fix=error.fix) from None
    # Applied again rather than copied, as callers may hold parts of `pipeline`.
    _assign(pipeline, path, value)


def _assign(pipeline: TrainEvalPipelineConfig, path: str, value: str) -> None:
    *steps, last = _DOT_OUTSIDE_BRACKETS.split(path)
    block: Message = pipeline
    for step in steps:
        block = _enter(block, *_field(pipeline, block, step))
    field, index = _field(pipeline, block, last)
    if index is not None:
        raise InputError(
            "One item of a list cannot be set by itself.",
            fix=f"Give the whole list, as {field.name}=[a, b], or name a field of that item.",
        )
    block.ClearField(field.name)
    is_list = schema.is_repeated(field) and value.startswith("[") and value.endswith("]")
    if scalars.is_text(field) and not is_list and not value.startswith(("'", '"')):
        scalars.store(block, field, value)
    elif value:
        if scalars.is_text(field) and not re.search("[\"']", value):
            # The shell took the quotes of ["a", "b"].
            for item in filter(None, map(str.strip, value[1:-1].split(","))):
                scalars.store(block, field, item)
        else:
            text_parser.merge(f"{field.name}: {value}", block, "the value", Findings())
    else:
        raise InputError("The value is missing.", fix="Put it after the `=`.")


def _field(
    pipeline: TrainEvalPipelineConfig, block: Message, step: str
) -> tuple[schema.Field, str | None]:
    parsed = _STEP.fullmatch(step)
    name = parsed["name"] if parsed else step
    field = block.DESCRIPTOR.fields_by_name.get(name)
    if field is None or parsed is None:
        fix = hints.for_unknown_field(name, block.DESCRIPTOR, pipeline)
        raise InputError(f"There is no field `{name}` at that place.", fix=fix)
    return field, parsed["index"]


def _enter(block: Message, field: schema.Field, index: str | None) -> Message:
    if not field.message_type or schema.is_map(field):
        raise InputError(f"`{field.name}` has no fields of its own.", fix="End the path there.")
    chosen = field.containing_oneof and block.WhichOneof(field.containing_oneof.name)
    if chosen and chosen != field.name:
        # Setting a field of another alternative would drop the whole of the present one.
        raise InputError(
            f"The config has `{chosen}` there, not `{field.name}`.",
            fix=f"Use `{chosen}` in the path, or replace the block with {field.name}={{...}}.",
        )
    child = getattr(block, field.name)
    if schema.is_repeated(field):
        return _pick(child, field.name, index)
    if index is not None:
        raise InputError(f"`{field.name}` is not a list.", fix=f"Remove [{index}].")
    return child


def _pick(
    blocks: RepeatedCompositeFieldContainer[Message], name: str, index: str | None
) -> Message:
    if index is None and len(blocks) <= 1:
        return blocks[0] if blocks else blocks.add()
    labels = [getattr(item, "name", "") for item in blocks]
    numbers = [str(number) for number in range(len(blocks))]
    for keys in (labels, numbers):
        if index is not None and index in keys:
            return blocks[keys.index(index)]
    keys = [f"{name}[{label or number}]" for label, number in zip(labels, numbers, strict=True)]
    raise InputError(
        f"The config has {len(blocks)} `{name}` blocks, and the path picks none of them.",
        fix=f"Write one of: {wording.listed(keys)}." if keys else f"Remove [{index}].",
    )
