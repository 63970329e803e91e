"""MkDocs hooks, by which the same pages read well in the repository and in the built site.

- `<!-- generated: NAME ARGUMENTS -->` becomes the text of that function of reference.py.
- `<!-- include: PATH -->` becomes that file of the repository, as a block of code.
- A link to a file or folder outside docs/ leads to a page under source/ that shows it.
"""

from __future__ import annotations

import functools
import posixpath
import re
from pathlib import Path

import reference
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]
CONTRIBUTING = "CONTRIBUTING.md"

_DIRECTIVE = re.compile(r"<!-- (generated|include): (.+?) -->")
_CODE_OR_LOCAL_LINK = re.compile(r"(?s:```.*?```)|(?<=\]\()(?!\w+:)(?P<link>[^)#\s]+)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    written = {f"docs/{page.src_uri}": page for page in files.documentation_pages()}
    written[CONTRIBUTING] = File.generated(config, _page_of(CONTRIBUTING), content="")
    files.append(written[CONTRIBUTING])

    def relink(path: str, found: re.Match[str]) -> str:
        if not found["link"]:
            return found[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), found["link"]))
        if not (ROOT / target).exists():
            raise PluginError(f"{path} links to {target}, which does not exist.")
        name = _page_of(target)
        if name not in files.src_uris:
            files.append(File.generated(config, name, content=_source_page(target)))
        return posixpath.relpath(name, posixpath.dirname(_page_of(path)) or ".")

    for path, page in written.items():
        text = (ROOT / path).read_text("utf-8")
        text = _CODE_OR_LOCAL_LINK.sub(functools.partial(relink, path), text)
        page.content_string = _DIRECTIVE.sub(_expand, text)
    return files


def _page_of(path: str) -> str:
    """Where a file of the repository is in the site."""
    if path == CONTRIBUTING:
        return "contributing.md"
    if path.startswith("docs/") and not path.startswith("docs/tools"):
        return path.removeprefix("docs/")
    return f"source/{path.removeprefix('.')}.md"  # Servers hide names that start with a dot.


def _expand(directive: re.Match[str]) -> str:
    if directive[1] == "include":
        return _code(directive[2])
    name, *arguments = directive[2].split()
    return getattr(reference, name)(*arguments)


def _source_page(path: str) -> str:
    if not (ROOT / path).is_dir():
        return f"# `{path}`\n\n{_code(path)}"
    names = sorted(entry.name for entry in (ROOT / path).iterdir() if entry.name != "__pycache__")
    return f"# `{path}/`\n\n" + "".join(f"- `{name}`\n" for name in names)


def _code(path: str) -> str:
    return reference.code_block((ROOT / path).read_text("utf-8"))
