"""Protobuf text files: what configs and label maps share in being read and written."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from google.protobuf import text_format
from google.protobuf.message import Message

import object_detection
from object_detection.config.text import tokens
from object_detection.core.findings import Findings

_ESCAPE = re.compile(r"\\(?:([nrt]|[01][0-7]{2})|.)")


@contextlib.contextmanager
def collecting(findings: Findings | None) -> Iterator[Findings]:
    """Yields `findings`. Without one, what the block finds is reported when it ends."""
    collected = Findings() if findings is None else findings
    yield collected
    if findings is None:
        collected.report()


def to_text(message: Message) -> str:
    """The set fields of `message`, under a comment that names this release.

    Values are ASCII, so that no machine has to guess their encoding.
    """
    lines = text_format.MessageToString(message, as_utf8=False).splitlines()
    header = f"# Written by object-detection {object_detection.__version__}"
    return "\n".join([header, *map(_finish_line, lines), ""])


def _finish_line(line: str) -> str:
    if "\\" not in line:
        return line
    value = tokens.unquote(line[line.index('"') :])
    # In a path, `\n` would be read back as a Windows separator and a letter.
    line = _ESCAPE.sub(_as_code_point, line)
    return f"{line}  # {value}" if value.isprintable() and not value.isascii() else line


def _as_code_point(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[0]
    return f"\\u{ord(escape[0].encode().decode('unicode_escape')):04x}"
