"""The nearest valid name to a misspelled one."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice most like `word`, case aside, or None if none is `cutoff` alike (0 to 1)."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def listed(items: Iterable[object], limit: int = 8) -> str:
    """`a, b, c`, cut short with a count of the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def counted(count: int, noun: str) -> str:
    """`1 box`, `2,000 boxes`."""
    plural = "es" if noun.endswith(("x", "s")) else "s"
    return f"{count:,} {noun}{plural * (count != 1)}"
