"""How a CSV file is laid out: its separator, its header, and how it writes numbers."""

from __future__ import annotations

import csv
import dataclasses
import itertools
import math
import re
from collections.abc import Iterable, Iterator

from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, limits, values

# The names that each column goes by, the best first, without case, spaces or punctuation.
_ALIASES = {
    "filename": "filename imagename imagefile imagefilename imagepath filepath imgname imgpath "
    "file image img path frame imageid",
    "class": "class classname labelname label category categoryname classes labels object "
    "objectclass name type tag classid categoryid",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
    "xmin": "xmin x1 minx left xtl x0 bboxxmin bboxx1",
    "ymin": "ymin y1 miny top ytl y0 bboxymin bboxy1",
    "xmax": "xmax x2 maxx right xbr bboxxmax bboxx2",
    "ymax": "ymax y2 maxy bottom ybr bboxymax bboxy2",
    "x": "bboxx boxx x",
    "y": "bboxy boxy y",
    "xcentre": "xcenter xcentre centerx centrex cx xc",
    "ycentre": "ycenter ycentre centery centrey cy yc",
    "w": "bboxwidth boxwidth bboxw w width",
    "h": "bboxheight boxheight bboxh h height",
    "split": "split set subset",
}
CORNERS = ("xmin", "ymin", "xmax", "ymax")
CENTRED = ("xcentre", "ycentre", "w", "h")
UNSURE = ("x", "y", "w", "h")
_BOX_FORMS = (CORNERS, CENTRED, ("xmin", "ymin", "w", "h"), UNSURE)
_WITHOUT_HEADER = ("filename", *CORNERS, "class")
_HEADER_ROWS = 50

_GROUPED = re.compile(r"-?[1-9]\d?([.,])\d{3}")  # No image is 100,000 pixels wide.
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_GAP = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_EMPTY_VALUES = ("", "na", "n/a", "#n/a", "null", "none")


@dataclasses.dataclass(frozen=True)
class Layout:
    """`header_line` is 0 in a file without a header. `box` names the four columns of a box."""

    separator: str
    header_line: int
    header: list[str]
    columns: dict[str, int]
    box: tuple[str, ...]

    def absent(self) -> list[str]:
        return [name for name in ("filename", "class", *self.box) if name not in self.columns]

    def other_columns(self) -> list[tuple[int, str]]:
        """The position and title of each column that gives no image, class, box or split."""
        used = ("filename", "class", "width", "height", "split", *self.box)
        taken = {self.columns.get(name) for name in used}
        titles = (title.rstrip(";") for title in self.header)
        return [
            (index, title) for index, title in enumerate(titles) if title and index not in taken
        ]


def rows(text: str, layout: Layout, place: str) -> Iterator[tuple[int, list[str]]]:
    """Yields the line number and the cells of each row below the header that is not empty."""
    below = itertools.islice(values.lines(text), layout.header_line, None)
    reader = csv.reader(below, delimiter=layout.separator, skipinitialspace=True, strict=True)
    line = layout.header_line + 1
    # A spreadsheet that splits at semicolons pads each row of a comma-separated file with them.
    padding = ";" if layout.header[-1].endswith(";") else ""
    try:
        for row in reader:
            row[-1:] = [cell.rstrip(padding) for cell in row[-1:]]
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = layout.header_line + reader.line_num + 1
    except csv.Error as error:
        problem = f"The row cannot be read: {error}."
        raise InputError(problem, place=f"{place}:{line}", fix="Check its quotes.") from None


def find(text: str, place: str) -> Layout:
    """Finds the header among the first rows. Raises with what the likeliest row lacks."""
    layouts = []
    for number, line in enumerate(itertools.islice(values.lines(text), _HEADER_ROWS), 1):
        for separator in ",;\t|":
            cells = next(csv.reader([line[:20000]], delimiter=separator, skipinitialspace=True), [])
            layouts.append(_layout([cell.strip() for cell in cells], separator, number))
        if not all(layout.absent() for layout in layouts):
            break
    best = min(layouts, key=lambda layout: len(layout.absent()), default=None)
    if best is None or best.absent():
        absent = ", ".join(best.absent()) if best else "anything: the file is empty"
        raise InputError(
            f"No header row has a column for {absent}.",
            place=place,
            fix="Start with the row `filename,class,xmin,ymin,xmax,ymax`, in any order.",
        )
    plain = [_plain(cell) for cell in best.header]
    if twice := [best.header[i] for i in best.columns.values() if plain.count(plain[i]) > 1]:
        problem = f"There are several columns named {twice[0]!r}."
        raise InputError(problem, place=f"{place}:{best.header_line}", fix="Keep only one.")
    return best


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]|\(.*\)", "", cell[: limits.MAX_NAME_LENGTH].casefold())


def _layout(cells: list[str], separator: str, line: int) -> Layout:
    if len(cells) == 6 and folders.is_image(cells[0]) and line == 1:
        is_box = all(_NUMBER.fullmatch(cell) for cell in cells[1:5]) or not any(cells[1:])
        if is_box and not _NUMBER.fullmatch(cells[5]):  # The layout of keras-retinanet.
            columns = {name: index for index, name in enumerate(_WITHOUT_HEADER)}
            return Layout(separator, 0, list(_WITHOUT_HEADER), columns, CORNERS)
    plain, columns = [_plain(cell) for cell in cells], {}
    for name, aliases in _ALIASES.items():
        if alias := next((alias for alias in aliases.split() if alias in plain), None):
            columns[name] = plain.index(alias)
    if {"x0", "y0", "x1", "y1"} <= set(plain) and "x2" not in plain:
        columns.update(zip(CORNERS, map(plain.index, ("x0", "y0", "x1", "y1")), strict=True))
    elif "x3" in plain:
        columns.pop("xmax", None)  # These are the points of a polygon, and not two corners.
    if _gives_image_size_first(plain, columns):
        del columns["w"], columns["h"]
    has_far_corner = "xmax" in columns or "ymax" in columns
    forms = [CORNERS] if has_far_corner else _BOX_FORMS
    box = min(forms, key=lambda form: sum(name not in columns for name in form))
    for size, extent in (("width", "w"), ("height", "h")):
        if extent in box and columns.get(size) == columns.get(extent):
            columns.pop(size, None)
    return Layout(separator, line, cells, columns, box)


def _gives_image_size_first(plain: list[str], columns: dict[str, int]) -> bool:
    """In `width,height,xmin,ymin,A,B` the box's last two columns are A and B, however misspelt."""
    if "w" not in columns or "h" not in columns:
        return False
    y = max(columns.get(name, -1) for name in ("ymin", "y", "ycentre"))
    unclaimed = [i for i in (y + 1, y + 2) if any(plain[i : i + 1]) and i not in columns.values()]
    is_size = (plain[columns["w"]], plain[columns["h"]]) == ("width", "height")
    return is_size and columns["w"] < y and len(unclaimed) == 2


def is_header(cells: list[str], layout: Layout, place: str) -> bool:
    """Whether a row repeats the header, as it does where tables were joined."""
    if any(map(_NUMBER.fullmatch, cells)):
        return False
    other = _layout(cells, layout.separator, layout.header_line)
    if other.absent() or folders.is_image(cells[0]):
        return False
    if other.columns != layout.columns or _other_titles(other) != _other_titles(layout):
        problem = "This second header has other columns, or another order, than the first."
        raise InputError(problem, place=place, fix="Save each table in a file of its own.")
    return True


def _other_titles(layout: Layout) -> list[tuple[int, str]]:
    return [(index, _plain(title)) for index, title in layout.other_columns()]


@dataclasses.dataclass(frozen=True)
class Numbers:
    """Reads the numbers of one file. `thousands` is the mark that groups digits in it, if any."""

    thousands: str = ""

    def read(self, cell: str, what: str, place: str) -> float:
        """An empty cell is NaN, as pandas writes it."""
        if cell.lower() in _EMPTY_VALUES:
            return math.nan
        return values.number(self.ungrouped(cell), what, place)

    def ungrouped(self, cell: str) -> str:
        if cell.isdigit():
            return cell
        cell = _GAP.sub("", cell)
        mark = min(",.", key=cell.find) if "," in cell and "." in cell else self.thousands
        return cell.replace(mark, "") if mark else cell


def find_numbers(cells: Iterable[tuple[str, bool, int]], separator: str, file: str) -> Numbers:
    """Decides what `1,250` or `1.250` means from the other `(cell, is a size, line)` of a file."""
    unsure: dict[str, tuple[str, int]] = {}
    decimal, thousands, ungrouped = set(), set(), False
    for cell, is_size, line in cells:
        if cell.isdigit():
            ungrouped |= len(cell) > 3
        elif match := _GROUPED.fullmatch(cell):
            unsure.setdefault(match[1], (cell, line))
            thousands |= {match[1]} if is_size else set()
        elif _NUMBER.fullmatch(cell) and (marks := re.findall("[.,]", cell)):
            decimal.add(marks[-1])
            thousands |= set(marks[:-1])
    for mark, (cell, line) in unsure.items():
        if mark in decimal:
            continue
        if mark in thousands or decimal:
            return Numbers(thousands=mark)
        if not ungrouped and (mark, separator) not in ((".", ","), (".", "\t")):
            raise InputError(
                f"{cell} could be {cell.replace(mark, '')} or {float(cell.replace(',', '.'))}.",
                place=f"{file}:{line}",
                fix="Save the numbers without thousands marks, or with another count of decimals.",
            )
    return Numbers()
