"""Turns the text of one value into the type of its field."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import Message

from object_detection.config import schema
from object_detection.config.text import tokens
from object_detection.core import wording
from object_detection.core.errors import InputError


def is_text(field: schema.Field | None) -> bool:
    return field is not None and field.type == field.TYPE_STRING


def assign(message: Message, field: schema.Field, parts: Sequence[tokens.Token]) -> None:
    """Sets or appends the value that `parts` spell: one word, or strings to be joined."""
    if not is_text(field):
        store(message, field, from_word(field, parts[0].text))
        return
    is_path = schema.is_path(field)
    try:
        text = "".join(tokens.unquote(part.text, is_path=is_path) for part in parts)
    except UnicodeError:
        raise InputError(
            f"The escapes in `{field.name}` are not UTF-8: {parts[0].text[:200]}.",
            fix="Type the characters themselves, and double each backslash that is meant as one.",
        ) from None
    store(message, field, text)


def store(message: Message, field: schema.Field, value: object) -> None:
    try:
        if schema.is_repeated(field):
            getattr(message, field.name).append(value)
        else:
            setattr(message, field.name, value)
    except (OverflowError, TypeError, ValueError):
        raise _wrong_value(field, repr(value)) from None


def from_word(field: Any, word: str) -> float:
    """The number, bool or enum value that `word` spells."""
    try:
        if field.enum_type:
            return text_format.ParseEnum(field, word)
        if field.type == field.TYPE_BOOL:
            return text_format.ParseBool(word)
        if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
            return text_format.ParseFloat(word)
        return text_format.ParseInteger(word, is_signed=True, is_long=True)
    except ValueError:
        raise _wrong_value(field, word) from None


def _wrong_value(field: schema.Field, typed: str) -> InputError:
    typed = typed[:80]
    bare = typed.strip("\"'")
    choices = list(field.enum_type.values_by_name) if field.enum_type else []
    if is_text(field):
        wanted = "text"
    elif choices:
        wanted = f"one of {', '.join(choices)}"
    elif field.type == field.TYPE_BOOL:
        wanted, choices = "true or false", ["true", "false"]
    elif field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        wanted = "a number"
    elif field.type in (field.TYPE_UINT32, field.TYPE_UINT64):
        wanted = "a whole number, 0 or more"
    else:
        wanted = "a whole number"
    fix = f"Write {wanted}."
    if nearest := wording.nearest(bare, choices):
        fix = f"Write `{field.name}: {nearest}`."
    elif bare != typed and not is_text(field):
        fix = f"Write {wanted}, without quotes."
    elif "whole" in wanted and re.fullmatch(r"-?\d+", typed) and not typed.startswith(("-", "0")):
        fix = "Write a smaller number."
    elif "whole" in wanted and re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", typed):
        fix = f"Write it without a point: {typed.replace('.', '')}, if the point marks thousands."
    elif "whole" in wanted:
        with contextlib.suppress(ValueError):
            if float(typed).is_integer() and 0 <= float(typed) < 2**31:
                fix = f"Write `{field.name}: {int(float(typed))}`."
    return InputError(f"`{field.name}` takes {wanted}, not {typed}.", fix=fix)
