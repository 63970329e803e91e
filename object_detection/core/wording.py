"""Helpers for the text of messages: lists, counts, and the nearest name to a misspelled one."""

from __future__ import annotations

import difflib
import heapq
import itertools
from collections.abc import Iterable

_LETTERS_COMPARED = 200
_CHOICES_COMPARED = 200


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice most like `word`, case aside, or None if none is `cutoff` alike (0 to 1)."""
    word = word[:_LETTERS_COMPARED].casefold()
    by_folded = {choice[:_LETTERS_COMPARED].casefold(): choice for choice in choices}
    # difflib is slow, so of many choices it gets those that share the most pairs of letters.
    pairs = _pairs(word)
    likely = heapq.nsmallest(_CHOICES_COMPARED, by_folded, key=lambda c: len(pairs ^ _pairs(c)))
    matches = difflib.get_close_matches(word, likely, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def _pairs(word: str) -> set[tuple[str, str]]:
    return set(itertools.pairwise(word))


def listed(items: Iterable[object], limit: int = 8) -> str:
    """`a, b, c`, cut short with a count of the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def counted(count: int, noun: str) -> str:
    """`1 box`, `2,000 boxes`."""
    plural = "es" if noun.endswith(("x", "s")) else "s"
    return f"{count:,} {noun}{plural * (count != 1)}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def width_by_height(*, width: float, height: float) -> str:
    """Such as "640x480". Tensors and configs have the height first, so both go by name."""
    return f"{width}x{height}"
