"""Finds the names in a script or notebook that this library does not offer.

Our own modules are read as source too, so nothing is imported, least of all TensorFlow.
"""

from __future__ import annotations

import ast
import functools
import pathlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from object_detection.core import not_offered, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.not_offered import PACKAGE
from object_detection.engine.checks import script_sources
from object_detection.engine.checks.script_sources import Cell

_ROOT = pathlib.Path(__file__).parents[2]
_CLONE = re.compile(rf"(?:\w+\.)*research\.({PACKAGE}\b.*)")
_RUN = re.compile(
    rf"(?:python[\d.]*|%run)\s.*?(?:-m\s+{PACKAGE}\.([\w.]+)|{PACKAGE}[/\\]([\w/\\]+)\.py\b)"
)
_NOT_OF_THE_PACKAGE = re.compile(r"packages\b|setup$")
_KERAS_2 = re.compile(
    r"(tensorflow(\.compat\.v\d)?)\.keras\.(backend\.set_learning_phase|optimizers\.legacy)\b"
)
_LEGACY_SWITCH = "TF_USE_LEGACY_KERAS"
_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


class _Use(NamedTuple):
    name: str  # In full, from the top package.
    cell: Cell
    line: int
    is_optional: bool = False  # The script catches a failed import of it.


def check(path: str, findings: Findings) -> str:
    """Adds each missing name, at its first use, to `findings`. Returns a line of summary."""
    cells = script_sources.read(path)
    for cell in cells:
        if cell.fault:
            _report_syntax(cell, cell.fault, script_sources.is_notebook(path), findings)
    uses = list(_uses(cells))
    ours = [use for use in uses if use.name.partition(".")[0] == PACKAGE]
    reported = set()
    for use in uses:
        fault = _fault_of(use.name)
        if fault is None or fault in reported:
            continue
        reported.add(fault)
        error = InputError(fault[0], place=use.cell.at(use.line), fix=fault[1])
        if use.is_optional:
            findings.warnings.append(str(error))
        else:
            findings.errors.append(error)
    _check_keras(cells, uses, findings)
    _check_bare_utils(path, uses, findings)
    names = wording.counted(len({use.name for use in ours}), "name")
    return f"uses {names} of {PACKAGE}"


def _report_syntax(cell: Cell, fault: SyntaxError, is_notebook: bool, findings: Findings) -> None:
    error = InputError(
        f"This is not valid Python 3 ({fault.msg}), so its names were not checked.",
        place=cell.at(fault.lineno),
        fix="Correct it, and check again.",
    )
    # The other cells of a notebook still run.
    if is_notebook:
        findings.warnings.append(str(error))
    else:
        findings.errors.append(error)


def _check_keras(cells: list[Cell], uses: list[_Use], findings: Findings) -> None:
    texts = [line for cell in cells for _, line in cell.shell_lines]
    texts += [str(node.value) for node in _nodes(cells) if isinstance(node, ast.Constant)]
    use = next((use for use in uses if _KERAS_2.match(use.name)), None)
    if use and not any(_LEGACY_SWITCH in text for text in texts):
        findings.warnings.append(
            f"{use.cell.at(use.line)}: `{use.name}` needs Keras 2. "
            f"Set {_LEGACY_SWITCH}=1 in the environment before TensorFlow is imported."
        )


def _check_bare_utils(path: str, uses: list[_Use], findings: Findings) -> None:
    """Tutorials that start inside the original's folder write `from utils import ...`."""
    ours = {f"utils.{name}" for name in ("label_map_util", "visualization_utils", "dataset_util")}
    use = next((use for use in uses if use.name in ours), None)
    if use and not pathlib.Path(path).with_name("utils").is_dir():
        findings.warnings.append(
            f"{use.cell.at(use.line)}: `{use.name}` is found only from inside the original's "
            f"folder. Import from `{PACKAGE}.utils`."
        )


def _nodes(cells: list[Cell]) -> Iterator[ast.AST]:
    return (node for cell in cells if cell.tree for node in ast.walk(cell.tree))


def _uses(cells: list[Cell]) -> Iterator[_Use]:
    """Imports, attributes of what was imported, and scripts that shell lines run, in order."""
    # A name such as `inputs` or `model` that is also a variable could be either, wherever it is.
    variables = {
        node.arg if isinstance(node, ast.arg) else node.id
        for node in _nodes(cells)
        if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and _is_stored(node))
    }
    imported: dict[str, str] = {}
    for cell in cells:
        nodes = list(_nodes([cell]))
        optional = {id(part) for node in nodes for part in _guarded_by(node)}
        found = list(_scripts_run(cell))
        for node in nodes:
            for alias, name, bound_to in _imports(node):
                found.append(_Use(name, cell, alias.lineno, id(node) in optional))
                imported[alias.asname or alias.name.partition(".")[0]] = bound_to
        inner = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, ast.Attribute) and id(node) not in inner and not _is_stored(node):
                first, *rest = _dotted(node)
                if first in imported and first not in variables:
                    found.append(_Use(".".join([imported[first], *rest]), cell, node.lineno))
        yield from sorted(found, key=lambda use: use.line)


def _is_stored(node: ast.Name | ast.Attribute) -> bool:
    return isinstance(node.ctx, ast.Store)


def _dotted(node: ast.expr) -> list[str]:
    """`a.b.c` as its parts. The first is empty if it is no plain name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id if isinstance(node, ast.Name) else "", *reversed(parts)]


def _imports(node: ast.AST) -> Iterator[tuple[ast.alias, str, str]]:
    """Each name of an import statement, in full, and what the script's own name then stands for."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield alias, alias.name, alias.name if alias.asname else alias.name.partition(".")[0]
    elif isinstance(node, ast.ImportFrom) and not node.level:
        for alias in node.names:
            name = f"{node.module}.{alias.name}".removesuffix(".*")
            yield alias, name, name


def _guarded_by(node: ast.AST) -> Iterator[ast.AST]:
    """All within `node`, if it is a `try` that catches a failed import."""
    if not isinstance(node, ast.Try):
        return
    for handler in node.handlers:
        kinds = ast.walk(handler.type) if handler.type else ()
        if not handler.type or _IMPORT_ERRORS & {getattr(kind, "id", None) for kind in kinds}:
            yield from (part for statement in node.body for part in ast.walk(statement))
            return


def _scripts_run(cell: Cell) -> Iterator[_Use]:
    for line, text in cell.shell_lines:
        if run := _RUN.search(text[:2000]):
            module = re.sub(r"[/\\]+", ".", run[1] or run[2])
            if not _NOT_OF_THE_PACKAGE.match(module):
                yield _Use(f"{PACKAGE}.{module}", cell, line)


def _fault_of(name: str) -> tuple[str, str] | None:
    """The problem and the fix, if `name` is meant to be ours and is not."""
    if clone := _CLONE.fullmatch(name):
        prefix = name.removesuffix(clone[1])
        problem = f"`{prefix}{PACKAGE}` is the copy of the original in a cloned repository."
        return problem, f"Import from `{PACKAGE}`, without `{prefix}`."
    package, *parts = name.split(".")
    if package != PACKAGE:
        return None
    path, members = _ROOT, _members(_ROOT)
    for depth, part in enumerate(parts, 1):
        inner = ".".join(parts[:depth])
        if inner in not_offered.NAMESAKES or not (part in members or part.startswith("__")):
            missing = f"{PACKAGE}.{inner}"
            return f"`{missing}` is not offered.", _advice(missing, members)
        path /= part
        if not (path.is_dir() or path.with_suffix(".py").is_file()):
            break  # It is a function, class or constant.
        members = _members(path)
    return None


def _advice(missing: str, members: frozenset[str]) -> str:
    parent, _, last = missing.rpartition(".")
    if misspelt := wording.nearest(last, members - {last}, cutoff=0.92):
        return f"Write `{parent}.{misspelt}`, if that is what you mean."
    return not_offered.advice_for(missing) or "Use one of the names that docs/api.md lists."


@functools.cache
def _members(module: pathlib.Path) -> frozenset[str]:
    """The names in one of our packages or modules, given its path without a suffix."""
    if module.is_dir():
        return _members(module / "__init__") | {child.stem for child in module.iterdir()}
    # A generated module makes its names as it runs, and its stub lists them.
    sources = [path for suffix in (".py", ".pyi") if (path := module.with_suffix(suffix)).is_file()]
    waiting: list[ast.AST] = [ast.parse(path.read_bytes()) for path in sources]
    names = set()
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
            continue
        if isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and _is_stored(node):
            names.add(node.id)
        waiting += ast.iter_child_nodes(node)
    return frozenset(names)
