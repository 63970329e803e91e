"""`check --report`: a page that shows a data set's labels, before any training."""

from __future__ import annotations

import collections
import functools
import heapq
import io
import itertools
import zlib
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element

import numpy as np

from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.log import Progress, logger
from object_detection.data import pixel_range
from object_detection.data.annotations import pictures
from object_detection.data.annotations.summary import Scan
from object_detection.data.annotations.types import AnnotatedImage
from object_detection.drawing import colors, overlays, pages, shapes
from object_detection.drawing.pages import section, table, tag
from object_detection.engine.labelled_sets import LabelledSet
from object_detection.outputs.single_file import HTML, SingleFile

_TITLE = "Data report"
_PHOTOS, _RARE_CLASSES_SHOWN = 36, 18
_SIDES = (8, 16, 32, 64, 128, 256, 512)  # In pixels, between the bins of object sizes.

_Shown = tuple[int, int, str, AnnotatedImage]  # A lot, the image's number, and its part.


def page_file(path: str, overwrite: bool) -> SingleFile:
    is_ours = functools.partial(pages.is_page, title=_TITLE)
    return SingleFile(path, "--report", HTML, is_ours, overwrite)


def page(data: LabelledSet, remarks: Iterable[str], progress: Progress) -> str:
    """`remarks` are what the checks have found."""
    collected = _Collected()
    with progress("Drawing the labels", None) as advance:

        def collect(part: str, image: AnnotatedImage) -> None:
            collected.add(part, image)
            advance()

        scan = data.scan(collect, needs_images=False)
    survey = scan.survey
    counts = {"images": survey.images, "objects": survey.objects, "classes": len(survey.classes)}
    facts = {"Data": f"{data.path} ({survey.kind})"}
    facts["Splits"] = ", ".join(f"{split} {n:,}" for split, n in survey.splits.items())
    if sizes := collected.image_sizes.most_common():
        facts["Image sizes"] = wording.listed((f"{size} ({n:,})" for size, n in sizes), 4)
    return pages.page(
        _TITLE,
        pages.header(_TITLE, facts, {what: f"{n:,}" for what, n in counts.items()}, remarks),
        _classes(collected, scan),
        _sizes(collected, scan),
        _photos(collected, scan),
    )


class _Collected:
    """Counts by part of the set, and a sample of its images that is the same each time."""

    def __init__(self) -> None:
        self.sides: dict[tuple[str, str], list[float]] = collections.defaultdict(list)
        self.images: collections.Counter[tuple[str, str]] = collections.Counter()
        self.image_sizes: collections.Counter[str] = collections.Counter()
        self.sample: list[_Shown] = []
        self.examples: dict[str, _Shown] = {}  # One of each class.
        self._count = 0

    def add(self, part: str, image: AnnotatedImage) -> None:
        self._count += 1
        if image.width:
            self.image_sizes[wording.width_by_height(width=image.width, height=image.height)] += 1
        for item in image.objects:
            share = (item.box[2] - item.box[0]) * (item.box[3] - item.box[1])
            self.sides[part, item.name].append(np.sqrt(share * image.width * image.height))
        names = {item.name for item in image.objects}
        self.images.update((part, name) for name in names)
        if image.content is not None:
            shown = zlib.crc32(image.name.encode(errors="replace")), self._count, part, image
            push = heapq.heappush if len(self.sample) < _PHOTOS else heapq.heappushpop
            push(self.sample, shown)
            for name in names:
                self.examples.setdefault(name, shown)

    def sides_of(self, name: str, parts: Iterable[str]) -> list[float]:
        return [side for part in parts for side in self.sides.get((part, name), ())]


def _classes(collected: _Collected, scan: Scan) -> Element:
    counts, rows = scan.total.classes, []
    for name, count in counts.most_common():
        by_split = [
            len(collected.sides_of(name, (p for p, role in scan.roles.items() if role == split)))
            for split in scan.survey.splits
        ]
        images = sum(collected.images[part, name] for part in scan.roles)
        sides = np.percentile(collected.sides_of(name, scan.roles), [10, 50, 90])
        sizes = "{:.0f}, {:.0f}, {:.0f}".format(*sides) if sides.any() else ""
        cells = [f"{number:,}" for number in (*by_split, images)]
        rows.append(
            pages.row([name, f"{count:,}", pages.bar(count / max(counts.values())), *cells, sizes])
        )
    return section(
        "Classes",
        "Objects in all and in each split, and the images that have one. The sizes are those of a "
        "small, a typical and a large object: the 10th, 50th and 90th percentile, in pixels.",
        table(["Class", "Objects", "", *scan.survey.splits, "Images", "Sizes"], rows),
    )


def _sizes(collected: _Collected, scan: Scan) -> Element:
    sides = [s for name in scan.total.classes for s in collected.sides_of(name, scan.roles) if s]
    counts = np.bincount(np.searchsorted(_SIDES, sides, "right"), minlength=len(_SIDES) + 1)
    titles = [f"{low} to {high}" for low, high in itertools.pairwise((0, *_SIDES))]
    titles.append(f"{_SIDES[-1]} or more")
    rows = (
        pages.row([title, f"{count:,}", pages.bar(count / max(counts.max(), 1))])
        for title, count in zip(titles, counts, strict=True)
    )
    return section(
        "Object sizes",
        "The side of a square with the box's area, in the image's own pixels.",
        table(["Pixels", "Objects", ""], rows),
    )


def _photos(collected: _Collected, scan: Scan) -> Element:
    rarest = [name for name, _ in reversed(scan.total.classes.most_common())]
    examples = [collected.examples[name] for name in rarest if name in collected.examples]
    chosen = {each[1]: each for each in [*examples[:_RARE_CLASSES_SHOWN], *collected.sample]}
    ids = {name: number for number, name in enumerate(reversed(rarest), 1)}
    figures = []
    for _, _, part, image in [each for each in chosen.values() if each[2] in scan.roles][:_PHOTOS]:
        try:
            figures.append(_photo(image, scan.roles[part], ids))
        except InputError as error:
            logger.warning("The report leaves out an image. %s", error)
    explanation = (
        "One image for each of the rarest classes, and then a sample. See that the boxes sit on "
        "their objects. Crowds are dashed. Point at a box whose label had no room."
    )
    photos = tag("div", *figures, class_="photos")
    return section("Labels", explanation if figures else "No image is at hand.", photos)


def _photo(image: AnnotatedImage, split: str, ids: Mapping[str, int]) -> Element:
    pixels = pictures.read(io.BytesIO(pictures.as_labelled(image)[0]), image.name)
    deep_range = pixels.levels and pixel_range.fitting([pixels.levels])
    picture, boxes = shapes.to_picture(pixels.rgb(deep_range)), []
    size = np.array([picture.height, picture.width])
    for item in sorted(image.objects, key=lambda item: -ids[item.name]):  # The rarest first.
        color = colors.class_color(ids[item.name])
        if (mask := item.mask) is not None:
            drawn = mask if isinstance(mask, np.ndarray) else mask.draw(*size.tolist())
            shapes.blend_mask(picture, drawn, color, 0.35)
        points = np.reshape([p[:2] for p in item.keypoints if p.visibility], (-1, 2)) * size
        shapes.draw_keypoints(
            picture, points, color, size.max() / 200, edge_color=color, edge_width=0
        )
        shade = "#{:02x}{:02x}{:02x}".format(*color)
        boxes.append(overlays.Box(np.array(item.box), shade, item.name, item.is_crowd))
    detail = f"{split}, {wording.counted(len(image.objects), 'object')}"
    return pages.figure(image.name, detail, overlays.photo(np.asarray(picture), boxes))
