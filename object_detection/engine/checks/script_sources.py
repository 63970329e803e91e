"""Reads a Python script or a notebook as syntax trees and shell lines, and runs none of it."""

from __future__ import annotations

import ast
import json
import re
import warnings
from typing import NamedTuple

from object_detection.core import files
from object_detection.core.errors import InputError

_MAX_BYTES = 512 * 2**20  # Notebooks hold their pictures.
_SHELL_WORDS = "cat|cd|conda|cp|ls|mkdir|mv|pip|rm"  # IPython takes these without a `%`.
# A line for IPython or its shell, with the lines that backslashes join to it.
_MAGIC = re.compile(
    rf"^([ \t]*)(?:(?:[\w, ]+= *)?(?:!(?!=)|%%?[a-z])|\?|[\w.]+\?+$|(?:{_SHELL_WORDS}) +[^\s=])"
    r"(?:\\\n|.)*",
    re.MULTILINE,
)
_NOT_PYTHON = re.compile(r"\s*%%(bash|sh|shell|script|html|javascript|js|latex|markdown)\b")
_OTHER_FILE = re.compile(r"\s*%%(writefile|file)\b(?!.*\.py\b)")


class Cell(NamedTuple):
    """A notebook's cell, or a whole script."""

    place: str
    tree: ast.Module | None  # None if `fault` says why it is not Python.
    shell_lines: list[tuple[int, str]]
    fault: SyntaxError | None = None

    def at(self, line: int | None) -> str:
        return f"{self.place}, line {line}" if line else self.place


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read(path: str) -> list[Cell]:
    """A notebook's cells count from 1, text cells included."""
    text = files.read_text(path, _MAX_BYTES)
    if not is_notebook(path):
        return [_parsed(text, path)]
    try:
        sources = {
            number: "".join(cell["source"])
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "code"
        }
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            "This is not a notebook of format 4.",
            place=path,
            fix="Open it in Jupyter or Colab, and save it again.",
        ) from None
    return [_parsed(source, f"{path}, cell {number}") for number, source in sources.items()]


def _parsed(source: str, place: str) -> Cell:
    source = re.sub(r"\r\n?", "\n", source)
    if _NOT_PYTHON.match(source):
        return Cell(place, _tree(""), list(enumerate(source.split("\n"), 1)))
    if _OTHER_FILE.match(source):
        return Cell(place, _tree(""), [])
    try:
        return Cell(place, _tree(source), [])
    except SyntaxError:
        pass
    shell_lines: list[tuple[int, str]] = []
    line, position = 1, 0
    for magic in _MAGIC.finditer(source):
        line, position = line + source.count("\n", position, magic.start()), magic.start()
        shell_lines += enumerate(magic[0].split("\n"), line)
    python = _MAGIC.sub(lambda magic: f"{magic[1]}pass" + "\n" * magic[0].count("\n"), source)
    # IPython forgives a cell whose first line is indented.
    indent = re.match(r"(?:[ \t]*\n)*([ \t]*)", python)
    python = re.sub(f"(?m)^{indent[1] if indent else ''}", "", python)
    try:
        return Cell(place, _tree(python), shell_lines)
    except SyntaxError as fault:
        return Cell(place, None, shell_lines, fault)


def _tree(source: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Such as those on the backslashes of Windows paths.
        try:
            return ast.parse(source)
        except (ValueError, RecursionError, MemoryError) as error:  # Null bytes, or deep nesting.
            raise SyntaxError(str(error) or "it is nested too deeply") from None
