"""The parts of an HTML page that has no script, and loads nothing.

A page is built as a tree and then serialised, so that a name is always text.
"""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from xml.etree.ElementTree import Element, tostring

_POLICY = b"default-src 'none'; img-src data:"


def page(title: str, *content: Element) -> str:
    template = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    titled = template.replace("<title></title>", f"<title>{html.escape(title)}</title>")
    text = titled.replace("<main></main>", tostring(tag("main", *content), "unicode", "html"))
    return text.encode(errors="replace").decode()  # A file's name need not be Unicode.


def is_page(start: bytes, title: str) -> bool:
    """Whether a file that starts so is a `page` with this title."""
    return _POLICY in start and f"<title>{title}</title>".encode() in start


def tag(name: str, *content: Element | str, **attributes: object) -> Element:
    """An element that holds `content`, text first. `class_` stands for `class`."""
    element = Element(name, {key.rstrip("_"): str(value) for key, value in attributes.items()})
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if not isinstance(part, str))
    return element


def header(
    title: str, facts: Mapping[str, str], headlines: Mapping[str, str], notes: Iterable[str]
) -> Element:
    terms = [part for key, text in facts.items() for part in (tag("dt", key), tag("dd", text))]
    figures = [tag("div", tag("b", value), tag("span", what)) for what, value in headlines.items()]
    return tag(
        "header",
        tag("h1", title),
        tag("dl", *terms),
        tag("div", *figures, class_="headlines"),
        *(tag("p", note, class_="note") for note in notes),
    )


def section(title: str, explanation: str, *content: Element) -> Element:
    return tag("section", tag("h2", title), tag("p", explanation, class_="hint"), *content)


def row(cells: Sequence[str | Element]) -> Element:
    return tag("tr", tag("th", cells[0], scope="row"), *(tag("td", cell) for cell in cells[1:]))


def table(
    header: Sequence[str], rows: Iterable[Element], *foot: Element, kind: str = ""
) -> Element:
    head = tag("tr", *(tag("th", tag("span", cell), scope="col") for cell in header))
    parts = tag("thead", head), tag("tbody", *rows), tag("tfoot", *foot)
    return tag("div", tag("table", *parts, class_=kind), class_="scrolls")


def bar(share: float) -> Element:
    return tag("div", tag("div", style=f"width: {100 * share:.1f}%"), class_="bar")


def figure(title: str, detail: str, content: Element) -> Element:
    return tag("figure", tag("figcaption", tag("b", title), tag("span", detail)), content)
