"""Faults that repeat over a set, counted so that each kind gets one short message."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from object_detection.core.errors import InputError
from object_detection.core.findings import Findings

_EXAMPLES = 3
_ERRORS = 10
_FIELDS = 30


class Remark(NamedTuple):
    """One kind of finding. Warnings with the same `topic` share a message."""

    what: str
    advice: str = ""
    is_note: bool = False
    topic: str = ""


class Examples:
    """A count, with the first few different cases."""

    def __init__(self) -> None:
        self.count = 0
        self._first: dict[str, None] = {}

    def add(self, example: str) -> None:
        self.count += 1
        if len(self._first) <= _EXAMPLES:
            self._first[example] = None

    @property
    def first(self) -> list[str]:
        return list(self._first)[:_EXAMPLES]

    def __str__(self) -> str:
        more = "; ..." if len(self._first) > _EXAMPLES else ""
        return f"{self.count:,} ({'; '.join(self.first)}{more})"


class Tally:
    def __init__(self) -> None:
        self.findings = Findings()
        self._remarks: dict[Remark, Examples] = collections.defaultdict(Examples)
        self._unused: collections.Counter[str] = collections.Counter()
        self._unlisted_errors = 0

    def add(self, remark: Remark, example: str) -> None:
        self._remarks[remark].add(example)

    def pass_over(self, field: str) -> None:
        """Counts a field, column or setting that has a value and no effect."""
        self._unused[" ".join(field[:60].split())] += 1

    def fail(self, error: InputError) -> None:
        if len(self.findings.errors) < _ERRORS:
            self.findings.errors.append(error.with_traceback(None))
        else:
            self._unlisted_errors += 1

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.fail(error)

    def summary(self) -> Findings:
        findings = Findings()
        findings.extend(self.findings)
        if self._unlisted_errors:
            findings.errors.append(InputError(f"Faults not listed: {self._unlisted_errors:,}."))
        topics = collections.defaultdict(list)
        for remark, examples in self._remarks.items():
            message = f"{remark.what}: {examples}. {remark.advice}".strip()
            if remark.is_note:
                findings.notes.append(message)
            else:
                topics[remark.topic or remark.what].append(message)
        findings.warnings += [" ".join(messages) for messages in topics.values()]
        if self._unused:
            listed = [f"`{name}` ({n:,})" for name, n in self._unused.most_common(_FIELDS)]
            more = ", ..." if len(self._unused) > _FIELDS else ""
            findings.notes.append(f"Fields that were not used: {', '.join(listed)}{more}.")
        return findings
