"""CSV: one row for each box, as `xml_to_csv` scripts, labelling tools and spreadsheets write it."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import (
    attributes,
    csv_layout,
    folders,
    limits,
    splits,
    values,
)
from object_detection.data.annotations.csv_layout import Layout, Numbers
from object_detection.data.annotations.gathering import (
    Gathering,
    Group,
    Part,
    check_one_image,
    gathering_of,
    merged,
)
from object_detection.data.annotations.reading import Entry, Reading
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedObject

SUFFIXES = (".csv", ".tsv")

_IMAGE_AND_NUMBERS = re.compile(rb"\.(jpe?g|png|bmp)\b.*([,;\t] ?[\d.]+){4}")
_PASSED_OVER = Remark("CSV files that have no columns for boxes and were passed over")
_OTHER_ROW = Remark("Rows that describe no image and were passed over")
_FRACTIONS = Remark("CSV files whose boxes were read as fractions of the image", is_note=True)
_TOP_LEFT = Remark(
    "CSV files whose `x` and `y` were read as the top left corner",
    "If they are the centre, call them `x_center` and `y_center`.",
)


class _Row(NamedTuple):
    image: str
    width: int
    height: int
    name: str
    box: list[float]  # Empty for an image without objects.
    others: list[tuple[str, str]]  # The title and cell of each further column.
    line: int


def is_present(tree: folders.Tree) -> bool:
    return any(map(_layout_at_start, tree.files(*SUFFIXES)))


def has_split(reading: Reading) -> bool:
    layouts = {p: layout for p in reading.tree.files(*SUFFIXES) if (layout := _layout_at_start(p))}
    in_column = any("split" in layout.columns for layout in layouts.values())
    return in_column or len({reading.table_split(path) for path in layouts}) > 1


def read(reading: Reading) -> Iterator[Entry]:
    paths = [reading.file] if reading.file else list(_files_in_folder(reading))
    with gathering_of(reading, paths) as gathering:
        relative: dict[str, bool] = {}
        for path in paths:
            with reading.tally.catching():
                relative[path] = _gather(path, gathering, reading)
        for group in gathering.groups():
            with reading.tally.catching():
                yield _entry(group, relative, reading.tally)


def _layout_at_start(path: str) -> Layout | None:
    try:
        # Only the ASCII names of the columns matter here.
        return csv_layout.find(folders.head(path, 2**15).decode("ascii", "ignore"), path)
    except InputError:
        return None


def _files_in_folder(reading: Reading) -> Iterator[str]:
    for path in reading.tree.files(*SUFFIXES):
        if _layout_at_start(path) or re.search(rb"[xy][ _]?m(in|ax)", folders.head(path)):
            reading.used_files.add(path)
            yield path
        elif reading.table_split(path) or _IMAGE_AND_NUMBERS.search(folders.head(path)):
            reading.used_files.add(path)
            reading.tally.add(_PASSED_OVER, path)


def _gather(path: str, gathering: Gathering, reading: Reading) -> bool:
    """Files each row under its image. Returns whether the boxes are fractions."""
    text = files.read_text(path, limits.MAX_TABLE_BYTES)
    text = text.replace("\0", "")  # The csv module of Python 3.10 refuses it.
    layout = csv_layout.find(text, path)
    numbers = csv_layout.find_numbers(_numeric_cells(text, layout, path), layout.separator, path)
    file_split, largest, has_fraction = reading.table_split(path), 0.0, False
    last_image, key, other_columns = None, "", dict(layout.other_columns())
    for line, cells_by_name, cells in _data_rows(text, layout, path, reading.tally):
        with reading.tally.catching():
            others = [(other_columns[i], c) for i, c in enumerate(cells) if i in other_columns]
            row = _row(cells_by_name, layout, numbers, f"{path}:{line}", others, line)
            split = splits.named_by([written_split := cells_by_name.get("split", "")])
            if written_split and not split:
                reading.tally.pass_over(
                    f"{layout.header[layout.columns['split']]}: {written_split}"
                )
            part = Part(path, split or file_split)
            if last_image != (row.image, part):
                last_image, key = (row.image, part), gathering.image_key(row.image, part)
            gathering.add(key, part, gathering.store(row))
            largest = max([largest, *filter(math.isfinite, row.box)])
            has_fraction |= any(0 < value < 1 for value in row.box)
    if layout.box == csv_layout.UNSURE:
        reading.tally.add(_TOP_LEFT, path)
    if relative := has_fraction and largest < limits.MAX_FRACTION:
        reading.tally.add(_FRACTIONS, path)
    return relative


def _numeric_cells(text: str, layout: Layout, path: str) -> Iterator[tuple[str, bool, int]]:
    """Yields `(cell, is a size, line)`. As the first pass, it also refuses an overfull image."""
    numeric = [(name, name not in layout.box) for name in ("width", "height", *layout.box)]
    objects: collections.Counter[tuple[str, str]] = collections.Counter()
    for line, row, _ in _data_rows(text, layout, path, Tally()):
        image = row.get("filename", ""), row.get("split", "")
        objects[image] += 1
        values.check_object_count(objects[image], f"{path}:{line}")
        for name, is_size in numeric:
            yield row.get(name, ""), is_size, line


def _data_rows(
    text: str, layout: Layout, path: str, tally: Tally
) -> Iterator[tuple[int, dict[str, str], list[str]]]:
    """Yields the cells by name and in order, without titles, totals, units and repeated headers."""
    needed = max(layout.columns[name] for name in ("filename", "class", *layout.box)) + 1
    for line, cells in csv_layout.rows(text, layout, path):
        row = {name: cells[index] for name, index in layout.columns.items() if index < len(cells)}
        if csv_layout.is_header(cells, layout, f"{path}:{line}"):
            continue
        if not _is_about_an_image(row, layout, is_alone=len(cells) == 1):
            tally.add(_OTHER_ROW, f"{path}:{line}")
        elif any(cells[len(layout.header) :]) or 1 < len(cells) < needed:
            tally.fail(
                InputError(
                    f"The row has {len(cells)} cells, and the header has {len(layout.header)}.",
                    place=f"{path}:{line}",
                    fix=f"Complete the row, and quote any value with {layout.separator!r} in it.",
                )
            )
        else:
            yield line, row, cells


def _is_about_an_image(row: dict[str, str], layout: Layout, is_alone: bool) -> bool:
    image = row.get("filename", "")
    if folders.is_image(image):
        return True
    box = [row.get(name, "") for name in layout.box]
    if row.get("class"):
        return any(re.search(r"\d", cell) for cell in box)
    return bool(image) and not any(box) and not is_alone


def _row(
    cells: dict[str, str],
    layout: Layout,
    numbers: Numbers,
    place: str,
    others: list[tuple[str, str]],
    line: int,
) -> _Row:
    if not cells["filename"]:
        raise InputError("The file name is empty.", place=place, fix="Write it in every row.")
    width, height = (values.side(numbers.ungrouped(cells.get(n, ""))) for n in ("width", "height"))
    name = values.class_name(cells.get("class"), place)
    x, y, third, fourth = numbers_read = [
        numbers.read(cells.get(column, ""), f"`{layout.header[layout.columns[column]]}`", place)
        for column in layout.box
    ]
    box: list[float]
    if all(map(math.isnan, numbers_read)) or not (name or any(numbers_read)):
        box = [] if name.lower() in ("", "nan") else numbers_read
    elif layout.box == csv_layout.CORNERS:
        box = [y, x, fourth, third]
    elif layout.box == csv_layout.CENTRED:
        box = [y - fourth / 2, x - third / 2, y + fourth / 2, x + third / 2]
    else:
        box = [y, x, y + fourth, x + third]
    image = values.checked_path(cells["filename"], place)
    others = [other for other in others if attributes.says_something(*other)]
    return _Row(image, width, height, name, box, others, line)


def _entry(group: Group, relative: dict[str, bool], tally: Tally) -> Entry:
    rows = [(part, _Row(*row)) for part, row in group.rows]
    check_one_image(group, [(part, row.image) for part, row in rows])
    file, written = rows[0][0].file, rows[0][1].image
    name = folders.base_name(written)
    place = f"{file}, {name}"
    sizes = dict.fromkeys((row.width, row.height) for _, row in rows if row.width and row.height)
    units = {relative.get(part.file, False) for part, row in rows if row.box}
    if len(sizes) > 1 or len(units) > 1:
        listed = " and ".join(f"{width}x{height}" for width, height in list(sizes)[:3])
        raise InputError(
            f"The rows of this image disagree about its size or units ({listed}).",
            place=place,
            fix="Correct them. If they are about different images, give those different names.",
        )
    found = ((part.file, _object(row, part.file, tally)) for part, row in rows if row.box)
    objects = merged([(file, item) for file, item in found if item])
    width, height = next(iter(sizes), (0, 0))
    return Entry(
        name, place, group.image, group.split, objects, width, height, any(units), written=written
    )


def _object(row: _Row, file: str, tally: Tally) -> AnnotatedObject | None:
    ymin, xmin, ymax, xmax = row.box
    item = AnnotatedObject(row.name, (ymin, xmin, ymax, xmax))
    return attributes.apply(item, row.others, f"{file}:{row.line}", tally)
