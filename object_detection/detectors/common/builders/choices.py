"""Reading the `oneof` blocks of a config."""

from __future__ import annotations

from typing import Any

from google.protobuf.message import Message

from object_detection.core.errors import InputError


def chosen(config: Message, place: str) -> tuple[str, Any]:
    """The name and the message of the option that is set in a message with one `oneof`."""
    (oneof,) = config.DESCRIPTOR.oneofs
    name = config.WhichOneof(oneof.name)
    if name is None:
        options = ", ".join(field.name for field in oneof.fields)
        raise InputError("Nothing is chosen.", place=place, fix=f"Add one of: {options}.")
    return name, getattr(config, name)
