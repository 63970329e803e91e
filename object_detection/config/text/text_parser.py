"""Reads protobuf text into a message, and explains what is wrong with text that does not parse.

Valid text gives what `text_format.Merge` gives. That parser reports where it gave up, which after
a missing brace or quote is far from the cause, and it cannot see a string as it was typed.
"""

from __future__ import annotations

import dataclasses
import functools
import re
from typing import Any, NoReturn

from google.protobuf import text_format
from google.protobuf.message import Message

import object_detection
from object_detection.config import schema
from object_detection.config.text import hints, scalars, tokens
from object_detection.config.text.tokens import Token
from object_detection.core import wording
from object_detection.core.errors import InputError, raise_together
from object_detection.core.findings import Findings

MAX_DEPTH = 32
MAX_ENTRIES = 40_000
MAX_LISTED_FAULTS = 10

# Fields that old configs still carry, and why nothing is lost by skipping them.
_RETIRED_FIELDS = {
    "SsdFeatureExtractor.batch_norm_trainable": "SSD uses `freeze_batchnorm` instead",
}
# Fields that say what a class is. A second value would take a class away, or give it another id.
_CLASS_FIELDS = {
    "StringIntLabelMapItem.id": "item",
    "StringIntLabelMapItem.name": "item",
    "StringIntLabelMapItem.display_name": "item",
    "StringIntLabelMapItem.KeypointMap.id": "keypoints",
    "StringIntLabelMapItem.KeypointMap.label": "keypoints",
}
_CLOSING = {"{": "}", "<": ">"}
_WRITER = re.compile(r"\s*# Written by object-detection (\d+(?:\.\d+)*\S*?)\.?\s*$")


class ParseError(InputError, text_format.ParseError):
    """Existing programs catch protobuf's type."""

    def __init__(self, problem: str, *, place: str = "", fix: str = "") -> None:
        InputError.__init__(self, problem, place=place, fix=fix)


@dataclasses.dataclass
class _Seen:
    """The line that set each field of a message. A block that is opened again adds to it."""

    lines: dict[str, int] = dataclasses.field(default_factory=dict)
    blocks: dict[str, _Seen] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class _Block:
    """A block that is open. Its message is None if it is being skipped."""

    name: Token
    message: Message | None
    seen: _Seen
    # The first sign in the indentation that this block should have been closed.
    outdented: Token | None = None

    @property
    def indent(self) -> int:
        return self.name.indent


def merge(text: str, message: Message, place: str, findings: Findings) -> None:
    """Merges `text` into `message`. Raises `ParseError`; notes and warnings go to `findings`."""
    if "\0" in text:
        fix = "Check that the path names the right file."
        raise ParseError("This is not a text file.", place=place, fix=fix)
    _Parser(text, message, place, findings).parse()


class _Parser:
    def __init__(self, text: str, root: Message, place: str, findings: Findings) -> None:
        self._lines = tokens.split_lines(text)
        self._root, self._place, self._findings = root, place, findings
        self._stream = tokens.tokenize(self._lines)
        self._token = self._previous = Token("end", "", 0, 0)
        self._open: list[_Block] = []
        self._errors: list[ParseError] = []
        self._curly_lines: list[int] = []
        self._top_seen = _Seen()
        self._warnings: list[str] = []
        self._brace_suspect: tuple[_Block, Token] | None = None

    def parse(self) -> None:
        try:
            self._advance()
            self._fields(self._root)
            if self._token.kind != "end":
                self._stop_at_brace(f"This `{self._token.text}` closes no block.", self._token)
        except ParseError as error:
            self._errors.append(error)
        self._findings.warnings += self._warnings[:MAX_LISTED_FAULTS]
        if rest := len(self._warnings[MAX_LISTED_FAULTS:]):
            self._findings.warnings.append(f"{self._place}: {rest:,} more warnings are not shown.")
        raise_together(self._errors)
        if self._curly_lines:
            lines = wording.listed(dict.fromkeys(self._curly_lines), limit=5)
            self._findings.notes.append(
                f"{self._place}: curly quotes were read as straight ones (line {lines})."
            )

    # Grammar

    def _fields(self, message: Message | None) -> None:
        while self._token.kind != "end" and self._token.text not in _CLOSING.values():
            self._field(message)
            if self._token.text in (",", ";"):
                self._advance()

    def _field(self, message: Message | None) -> None:
        name = self._field_name()
        field = self._look_up(name, message)
        has_colon = self._accept(":")
        if self._token.text == "=":
            self._stop("Values are set with `:`, not `=`.", name, f"Write `{name.text}: ...`.")
        if not has_colon and self._token.text not in ("{", "<", "["):
            if field and field.message_type:
                self._stop(f"`{name.text}` lacks its `{{`.", name, f"Write `{name.text} {{`.")
            self._stop(f"`{name.text}` lacks its colon.", name, f"Write `{name.text}: VALUE`.")
        if not self._accept("["):
            self._value(name, field, message)
            return
        if field and not schema.is_repeated(field):
            self._stop(f"`{name.text}` takes one value, not a list.", name, "Remove the `[ ]`.")
        while not self._accept("]"):
            self._value(name, field, message)
            if not self._accept(",") and self._token.text != "]":
                problem = f"The list of `{name.text}` lacks a comma or its closing `]`."
                self._stop(problem, self._previous, f"Add it after {self._previous.text}.")

    def _field_name(self) -> Token:
        token, previous = self._token, self._previous
        if token.kind == "word" and not token.text[0].isdigit():
            if self._open and self._starts_line(token) and token.column <= self._open[-1].indent:
                self._open[-1].outdented = self._open[-1].outdented or token
            self._advance()
            return token if len(token.text) < 80 else token._replace(text=token.text[:80])
        fix = "Remove it, or put a field's name before it."
        if token.text in ("/", "%", "*"):
            fix = "Comments start with `#`, and text goes in quotes."
        elif previous.text == "," and token.kind == "word" and token.line == previous.line:
            fix = "Write numbers as 0.5 or 25000, without commas, and lists as [1, 2]."
        shown = token.text[:40] if token.text.isprintable() else ascii(token.text[:40])
        self._stop(f"A field's name should stand here, not `{shown}`.", token, fix)

    def _value(self, name: Token, field: schema.Field | None, message: Message | None) -> None:
        is_block = self._token.text in _CLOSING
        if field and is_block != bool(field.message_type):
            kind = "takes a value, not a block" if is_block else "is a block, not a value"
            form = ": VALUE" if is_block else " { ... }"
            self._stop(f"`{name.text}` {kind}.", name, f"Write `{name.text}{form}`.")
        if field and schema.is_repeated(field) and len(getattr(message, field.name)) >= MAX_ENTRIES:
            problem = f"`{name.text}` has more than {MAX_ENTRIES:,} entries, which is the limit."
            self._stop(problem, self._token, "Remove some.")
        if field and message is not None:
            self._note_replacement(name, field, message)
        if is_block:
            self._block(name, field, message)
            return
        parts = self._scalar_tokens(name, field)
        if field and message is not None:
            self._assign(name, field, message, parts)

    def _assign(
        self, name: Token, field: schema.Field, message: Message, parts: list[Token]
    ) -> None:
        earlier = getattr(message, field.name) if field.name in self._seen.lines else None
        try:
            scalars.assign(message, field, parts)
        except InputError as error:
            self._record(error.problem, parts[0], error.fix)
            return
        self._warn_of_octal(name, field, parts[0].text)
        if len(parts) > 1 and (parts[0].line == parts[1].line or _is_class_field(field)):
            self._warn(
                name,
                f"{parts[0].text[:80]} and {parts[1].text[:80]} are joined into one `{name.text}`. "
                "If they are two values, give each a field or block of its own.",
            )
        if earlier is not None:
            self._note_repeat(name, field, earlier, getattr(message, field.name))
        if not schema.is_repeated(field):
            self._seen.lines[field.name] = name.line

    def _warn_of_octal(self, name: Token, field: schema.Field, word: str) -> None:
        octal = word[0] == "0" and re.fullmatch(r"0+([1-7][0-7]{1,20})", word)
        if octal and field.type not in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
            self._warn(
                name,
                f"`{name.text}: {word[-80:]}` is read as {int(word, 8)}, as a leading zero makes "
                f"a number octal. Write {octal[1]} if that is meant.",
            )

    def _block(self, name: Token, field: schema.Field | None, parent: Message | None) -> None:
        if len(self._open) == MAX_DEPTH:
            self._stop(f"Blocks nest more than {MAX_DEPTH} deep.", name, "Check the braces.")
        seen = _Seen()
        if field and not schema.is_repeated(field):
            seen = self._seen.blocks.setdefault(field.name, seen)
        block = _Block(name, _new_child(parent, field), seen)
        closing = _CLOSING[self._advance().text]
        self._open.append(block)
        self._fields(block.message)
        if self._token.text != closing:
            self._stop_unclosed(block)
        if self._starts_line(self._token) and self._token.column != block.indent:
            self._brace_suspect = self._brace_suspect or (block, self._token)
        self._open.pop()
        self._advance()
        if field and schema.is_map(field):
            _put_entry(getattr(parent, field.name), block.message)

    def _scalar_tokens(self, name: Token, field: schema.Field | None) -> list[Token]:
        """One word, or strings in a row, which join."""
        token = self._token
        is_next_field = (
            token.kind == "word"
            and self._starts_line(token)
            and re.match(r"\s*[:{]", self._rest_after(token))
        )
        if is_next_field or token.text in ("", *"}>],"):
            self._stop(f"`{name.text}` has no value.", name, "Give it one, or remove it.")
        if token.kind != "string" and (token.kind == "mark" or scalars.is_text(field)):
            typed = self._lines[token.line - 1][token.column :].partition("#")[0].strip()[:200]
            bare = re.sub(r"^r(?=[\"'])", "", typed).strip("\"'`\xb4\xab\xbb")
            fix = f'Write it in quotes: "{bare}".' if scalars.is_text(field) else "Correct it."
            self._stop(f"`{name.text}` cannot be {typed}.", token, fix)
        parts = [self._advance()]
        while parts[0].kind == "string" and self._token.kind == "string":
            parts.append(self._advance())
        self._curly_lines += [part.line for part in parts if part.has_curly_quotes]
        if parts[0].kind == "string" and self._rest_after(parts[-1])[:1].isalnum():
            self._check_quote_ends_value(name, parts[-1])
        return parts

    def _check_quote_ends_value(self, name: Token, string: Token) -> None:
        if not re.match(r"\w+\s*(:\s*[^\\/]|[{<])", self._rest_after(string)):
            self._stop(
                f"The value of `{name.text}` ends at {string.text[:200]}, but the text goes on.",
                string,
                "Close the quote at the end of the value. Write a quote inside it as \\' or \\\".",
            )

    # Names

    def _look_up(self, name: Token, message: Message | None) -> schema.Field | None:
        """The field called `name`, or None if its value is to be skipped."""
        if message is None:
            return None
        descriptor = message.DESCRIPTOR
        if name.text in descriptor.fields_by_name:
            return descriptor.fields_by_name[name.text]
        if reason := _RETIRED_FIELDS.get(f"{descriptor.name}.{name.text}"):
            self._findings.notes.append(
                f"{self._where(name)}: `{name.text}` is retired here and was skipped; {reason}."
            )
            return None
        self._stop_if_brace_is_to_blame(name)
        block = f"`{self._path()}`" if self._open else "The top level"
        problem = f"{block} has no field `{name.text}`."
        if writer := self._newer_writer():
            path = f"{self._path()}.{name.text}".lstrip(".")
            problem = (
                f"The field `{path}` is unknown to object-detection "
                f"{object_detection.__version__}. The file was written by version {writer}."
            )
            self._record(problem, name, f"Upgrade to {writer} or later, or remove the field.")
        else:
            self._record(problem, name, hints.for_unknown_field(name.text, descriptor, self._root))
        return None

    def _newer_writer(self) -> str | None:
        for line in self._lines[:20]:
            if found := _WRITER.match(line[:200]):
                is_newer = _release(found[1]) > _release(object_detection.__version__)
                return found[1] if is_newer else None
        return None

    def _note_replacement(self, name: Token, field: schema.Field, message: Message) -> None:
        """A later value replaces an earlier one in silence in protobuf. People rarely mean it."""
        earlier = field.containing_oneof and message.WhichOneof(field.containing_oneof.name)
        if earlier and earlier != field.name:
            self._seen.blocks.pop(earlier, None)
            self._warn(
                name,
                f"`{field.name}` replaces `{earlier}`, as one `{self._path()}` block holds only "
                "one of them. Remove one, or give each a block of its own.",
            )

    def _note_repeat(
        self, name: Token, field: schema.Field, earlier: object, value: object
    ) -> None:
        line = self._seen.lines[field.name]
        if value != earlier and (block := _CLASS_FIELDS.get(schema.key_of(field))):
            self._stop(
                f"One `{block}` block has two values of `{name.text}`: {earlier!r:.80} (line "
                f"{line}) and {value!r:.80}.",
                name,
                f"Give each its own `{block} {{ ... }}` block, or remove one.",
            )
        self._warn(name, f"`{field.name}` is also set on line {line}. The last value counts.")

    @property
    def _seen(self) -> _Seen:
        return self._open[-1].seen if self._open else self._top_seen

    # Braces

    def _stop_if_brace_is_to_blame(self, name: Token) -> None:
        """With unbalanced braces, a field in the wrong block is a symptom and not the fault."""
        outer = [self._root, *(block.message for block in self._open)][:-1]
        belongs_outside = any(
            m is not None and name.text in m.DESCRIPTOR.fields_by_name for m in outer
        )
        if belongs_outside and self._unclosed_count > 0:
            self._stop_unclosed(self._open[-1], before=name)
        if any(schema.places_of(name.text, self._root.DESCRIPTOR)) and self._unclosed_count < 0:
            problem = f"`{name.text}` is outside its block, and the file has a `}}` too many."
            self._stop_at_brace(problem, name)

    @functools.cached_property
    def _unclosed_count(self) -> int:
        return sum((text == "{") - (text == "}") for _, text, *_ in tokens.tokenize(self._lines))

    def _stop_unclosed(self, block: _Block, before: Token | None = None) -> NoReturn:
        before = block.outdented or before or self._token
        if self._brace_suspect and self._brace_suspect[1].column < self._brace_suspect[0].indent:
            # That block took the brace that, by its indentation, belongs to an outer one.
            block, brace = self._brace_suspect
            before = block.outdented or brace
        where = "at the end of the file" if before.kind == "end" else f"before line {before.line}"
        self._stop(f"`{block.name.text} {{` is never closed.", block.name, f"Add `}}` {where}.")

    def _stop_at_brace(self, problem: str, token: Token) -> NoReturn:
        fix = "Remove the extra `}` here or just above, or add the line that opens its block."
        if self._brace_suspect and self._brace_suspect[1].column > self._brace_suspect[0].indent:
            block, token = self._brace_suspect
            problem = f"This `}}` ends `{block.name.text}` (line {block.name.line}) too early."
            fix = "Remove it, or add the line that opens its block."
        self._stop(problem, token, fix)

    # Tokens and errors

    def _advance(self) -> Token:
        self._previous, self._token = self._token, next(self._stream, self._token)
        if self._token.kind == "unclosed":
            problem = f"The quote that opens {self._token.text[:200].rstrip()} is never closed."
            if len(self._token.text) > tokens.MAX_STRING_LENGTH:
                problem += f" A value may have {tokens.MAX_STRING_LENGTH:,} characters."
            self._stop(problem, self._token, "Put the same kind of quote at both ends.")
        return self._previous

    def _accept(self, mark: str) -> bool:
        found = self._token.text == mark
        if found:
            self._advance()
        return found

    def _rest_after(self, token: Token) -> str:
        end = token.column + len(token.text)
        return self._lines[token.line - 1][end : end + 200]

    def _starts_line(self, token: Token) -> bool:
        return token.line != self._previous.line

    def _path(self) -> str:
        return ".".join(block.name.text for block in self._open)

    def _where(self, token: Token) -> str:
        return f"{self._place}, line {token.line}"

    def _warn(self, token: Token, warning: str) -> None:
        self._warnings.append(f"{self._where(token)}: {warning}")

    def _record(self, problem: str, token: Token, fix: str) -> None:
        """Keeps a fault that leaves the rest of the text readable."""
        if len(self._errors) + 1 >= MAX_LISTED_FAULTS:
            self._stop(problem, token, fix)
        self._errors.append(ParseError(problem, place=self._where(token), fix=fix))

    def _stop(self, problem: str, token: Token, fix: str) -> NoReturn:
        raise ParseError(problem, place=self._where(token), fix=fix)


def _is_class_field(field: schema.Field) -> bool:
    return schema.key_of(field) in _CLASS_FIELDS


def _new_child(parent: Message | None, field: schema.Field | None) -> Message | None:
    if field is None:
        return None
    child = getattr(parent, field.name)
    if schema.is_map(field):
        return child.GetEntryClass()()
    if schema.is_repeated(field):
        return child.add()
    child.SetInParent()
    return child


def _put_entry(mapping: Any, entry: Any) -> None:
    if isinstance(entry.value, Message):
        mapping[entry.key].CopyFrom(entry.value)
    else:
        mapping[entry.key] = entry.value


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]
