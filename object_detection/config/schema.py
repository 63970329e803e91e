"""Questions about the config schema, answered alike on protobuf 5 to 7."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from google.protobuf.message import Message

from object_detection.core import wording
from object_detection.core.errors import InputError

if TYPE_CHECKING:
    from google._upb import _message as upb
    from google.protobuf import descriptor

    # Protobuf has each class in Python and in C, with no common base.
    Descriptor: TypeAlias = descriptor.Descriptor | upb.Descriptor
    Field: TypeAlias = descriptor.FieldDescriptor | upb.FieldDescriptor


@dataclasses.dataclass(frozen=True)
class Setting:
    """One value that a config sets. Each item of a repeated field is a setting of its own."""

    path: str
    field: Field
    value: Any
    parent: Message

    @property
    def key(self) -> str:
        return key_of(self.field)

    @property
    def is_default(self) -> bool:
        is_scalar = not (self.field.message_type or is_repeated(self.field))
        return is_scalar and self.value == self.field.default_value


def key_of(field: Field) -> str:
    """`Message.field`, which names a field wherever its message is used."""
    return field.full_name.removeprefix("object_detection.protos.")


@functools.cache
def is_repeated(field: Any) -> bool:
    if hasattr(field, "is_repeated"):
        return field.is_repeated
    return field.label == field.LABEL_REPEATED


@functools.cache
def is_map(field: Field) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


@functools.cache
def is_path(field: Field) -> bool:
    is_text = field.type == field.TYPE_STRING  # from_detection_checkpoint is a bool.
    return is_text and field.name.endswith(("_path", "_dir", "_checkpoint", "_file"))


def settings(message: Message, prefix: str = "") -> Iterator[Setting]:
    """Every set field below `message`, each block before its contents."""
    for field, value in message.ListFields():
        if is_map(field):
            yield Setting(prefix + field.name, field, value, message)
            continue
        values = list(value) if is_repeated(field) else [value]
        for index, item in enumerate(values):
            path = prefix + field.name + (f"[{index}]" if len(values) > 1 else "")
            yield Setting(path, field, item, message)
            if field.message_type:
                yield from settings(item, f"{path}.")


def values_by_path(message: Message) -> dict[str, str]:
    """As text. A block without fields, such as `random_horizontal_flip {}`, is a value too."""
    values = {}
    for setting in settings(message):
        field, value = setting.field, setting.value
        if is_map(field):
            values[setting.path] = str(dict(sorted(value.items())))
        elif field.message_type:
            values |= {} if value.ListFields() else {setting.path: "{}"}
        elif field.enum_type:
            values[setting.path] = field.enum_type.values_by_number[value].name
        else:
            values[setting.path] = f"{value:.6g}" if isinstance(value, float) else str(value)
    return values


def chosen(block: Message, place: str) -> tuple[str, Any]:
    """The name and the value of the option that is set, in a block with one `oneof`."""
    (oneof,) = block.DESCRIPTOR.oneofs
    if name := block.WhichOneof(oneof.name):
        return name, getattr(block, name)
    words = re.sub(r"\B([A-Z])", r" \1", block.DESCRIPTOR.name).lower()
    options = wording.listed(field.name for field in oneof.fields)
    raise InputError(f"No {words} is chosen.", place=place, fix=f"Add one of: {options}.")


def places_of(name: str, block: Descriptor, prefix: str = "") -> Iterator[str]:
    """The dotted paths of all blocks below `block` that have a field called `name`."""
    if name in block.fields_by_name:
        yield prefix.rstrip(".")
    for field in block.fields:
        if field.message_type:
            yield from places_of(name, field.message_type, f"{prefix}{field.name}.")
