"""Splits protobuf text into tokens, and turns quoted ones into strings.

It also takes what word processors and web pages make of that text: curly quotes and odd spaces.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

MAX_STRING_LENGTH = 100_000

_CURLY_DOUBLE, _CURLY_SINGLE = "“”„", "‘’‚"
_DOUBLE, _SINGLE = '"' + _CURLY_DOUBLE, "'" + _CURLY_SINGLE
# What may follow a value. It tells a closing curly quote from an apostrophe.
_VALUE_END = r"""(?=\s{0,200}(?:$|[,;}\]>\#])|\s{1,200}\w{1,200}\s{0,200}[:{])"""
_STRICT_STRING = {
    quote: re.compile(rf"{quote}[^{quote}\\]*(?:\\.[^{quote}\\]*)*{quote}") for quote in "\"'"
}
_LOOSE_STRING = {
    opening: re.compile(f"..{{0,1000}}?[{quotes}]{_VALUE_END}")
    for quotes in (_DOUBLE, _SINGLE)
    for opening in quotes
}
_ENDS_VALUE = re.compile(_VALUE_END + r"""|\s*["']""")
_NEXT_VALUE = re.compile(rf"\w: *[{_DOUBLE}{_SINGLE}].")
_PLAIN = re.compile(rf"[^\\{_CURLY_DOUBLE}{_CURLY_SINGLE}]*")  # No earlier quote could close it.
_GAP = re.compile(r"[\s\u200b\ufeff]*")
_WORD = re.compile(r"[\w.+-]+")
_ESCAPE = re.compile(
    r"""(?P<bytes>(?:\\[23][0-7]{2}|\\x[89a-fA-F][0-9a-fA-F])+)
      | \\(?P<unicode>u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})
      | \\(?P<itself>[\\"'])
      | \\(?P<ascii>[abfnrtv]|[01][0-7]{2}|[0-7]{1,2}(?![0-7])|x[0-7][0-9a-fA-F]
                    |x[0-9a-fA-F](?![0-9a-fA-F]))""",
    re.VERBOSE,
)


_Kind = Literal["word", "string", "unclosed", "mark", "end"]


class Token(NamedTuple):
    kind: _Kind
    text: str
    line: int
    column: int
    indent: int = 0  # Of its line.

    @property
    def has_curly_quotes(self) -> bool:
        return self.kind == "string" and not (self.text[0] + self.text[-1]).isascii()


def split_lines(text: str) -> list[str]:
    return re.split(r"\r{0,4}\n|\r", text)


def tokenize(lines: list[str]) -> Iterator[Token]:
    """Yields the tokens of `lines`, without comments, and then an `end` token."""
    for number, line in enumerate(lines, 1):
        column = indent = _skip_gap(line, 0)
        while column < len(line) and line[column] != "#":
            kind, text = _token_at(line, column)
            yield Token(kind, text, number, column, indent)
            column = _skip_gap(line, column + len(text))
    yield Token("end", "", len(lines), 0)


def _skip_gap(line: str, column: int) -> int:
    gap = _GAP.match(line, column)
    return gap.end() if gap else column


def _token_at(line: str, column: int) -> tuple[_Kind, str]:
    first = line[column]
    if first in _LOOSE_STRING:
        text = _string_at(line, column)
        return ("string", text) if text else ("unclosed", line[column:])
    if word := _WORD.match(line, column):
        return "word", word.group()
    # An escaped quote opens no string, or each of many would be followed to the end of the line.
    return "mark", line[column : column + 2] if first == "\\" else first


def _string_at(line: str, column: int) -> str | None:
    """The quoted text at `column`. The standard reading wins wherever it makes sense."""
    form = _STRICT_STRING.get(line[column])
    strict = form.match(line, column, column + MAX_STRING_LENGTH + 2) if form else None
    if strict and (_PLAIN.fullmatch(strict[0], 1) or _ENDS_VALUE.match(line, strict.end())):
        return strict.group()
    # Curly quotes, or a Windows path that ends in a backslash.
    loose = _LOOSE_STRING[line[column]].match(line, column)
    if loose and _NEXT_VALUE.search(loose.group()):
        loose = None  # Its closing quote is another field's.
    if strict and not (loose and loose.end() < strict.end()):
        return strict.group()
    return loose.group() if loose else None


def unquote(text: str, *, is_path: bool = False) -> str:
    r"""The string that a quoted token stands for. A backslash that starts no escape stays.

    No path holds a line break or a tab, so `\n` and `\t` in one are Windows separators.
    """

    def meaning(escape: re.Match[str]) -> str:
        if escape["itself"]:
            return escape["itself"]
        if escape["ascii"] and is_path:
            return escape.group()
        decoded = escape.group().encode().decode("unicode_escape")
        try:
            # Escaped bytes spell UTF-8. Encoding the rest refuses half a surrogate pair.
            return decoded.encode("latin-1" if escape["bytes"] else "utf-8").decode()
        except UnicodeError:
            if is_path:
                return escape.group()
            raise

    body = text[1:-1]
    is_network_path = is_path and re.match(r"\\\\[^\\]+\\[^\\]", body)
    if is_network_path and _has_single_backslashes(body):
        body = r"\\" + body
    return _ESCAPE.sub(meaning, body)


def _has_single_backslashes(body: str) -> bool:
    return "\\" in _ESCAPE.sub(lambda escape: escape.group() if escape["ascii"] else "", body)
