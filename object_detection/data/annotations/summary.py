"""What a set of annotations holds, and what is wrong with it."""

from __future__ import annotations

import collections
import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping

from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data.annotations import slips, splits, values
from object_detection.data.annotations.copies import Copies
from object_detection.data.annotations.deep_images import DeepImages
from object_detection.data.annotations.reading import Reading
from object_detection.data.annotations.sources import Source
from object_detection.data.annotations.types import AnnotatedImage

_DEFAULT_BOX_LIMIT = 100


@dataclasses.dataclass
class Survey:
    """`classes` counts objects by class name, and `splits` counts images by split."""

    kind: str = "annotations"
    images: int = 0
    objects: int = 0
    classes: dict[str, int] = dataclasses.field(default_factory=dict)
    splits: dict[str, int] = dataclasses.field(default_factory=dict)
    most_objects: int = 0
    has_masks: bool = False
    num_keypoints: int = 0
    findings: Findings = dataclasses.field(default_factory=Findings)


class Counts:
    """The contents of one split."""

    def __init__(self) -> None:
        self.images = self.masks = 0
        self.classes: collections.Counter[str] = collections.Counter()
        self.images_by_objects: collections.Counter[int] = collections.Counter()
        self.keypoints: dict[str, dict[str, None]] = {}

    def add(self, image: AnnotatedImage) -> None:
        self.images += 1
        self.images_by_objects[len(image.objects)] += 1
        for item in image.objects:
            self.classes[item.name] += 1
            self.masks += item.mask is not None
            if item.keypoints:
                names = dict.fromkeys(point.name for point in item.keypoints)
                self.keypoints.setdefault(item.name, {}).update(names)

    @classmethod
    def total(cls, parts: Iterable[Counts]) -> Counts:
        total = cls()
        for part in parts:
            total.images += part.images
            total.masks += part.masks
            total.classes += part.classes
            total.images_by_objects += part.images_by_objects
            for name, points in part.keypoints.items():
                total.keypoints.setdefault(name, {}).update(points)
        return total


@dataclasses.dataclass
class Scan:
    """One pass over a source. `roles` gives the split of each part that is kept."""

    survey: Survey
    roles: dict[str, str]
    total: Counts
    numbered_classes: dict[str, int]
    deep_images: DeepImages


def scan(
    source: Source,
    on_image: Callable[[str, AnnotatedImage], object],
    *,
    needs_images: bool = False,
    for_training: bool = True,
) -> Scan:
    """Reads everything. Unless `needs_images`, a set that has no image at all is not at fault.

    Only `for_training` does a held-out part stand in for a training split that is missing.
    """
    reading, copies = source.start(), Copies()
    parts: dict[str, Counts] = collections.defaultdict(Counts)
    for part, image in source.images(reading, decode=True):
        parts[part].add(image)
        copies.add(part, image)
        slips.report_doubled_boxes(image, reading.tally)
        on_image(part, image)
    roles = splits.roles(parts)
    if not for_training:
        roles |= {part: part for part in (splits.VAL, splits.TEST) if part in roles}
    copies.report(roles, source.tree.root, reading.tally)
    findings = reading.tally.summary()
    by_split = {
        split: Counts.total(parts[part] for part in roles if roles[part] == split)
        for split in set(roles.values())
    }
    total = Counts.total(parts[part] for part in roles)
    if source.other_formats:
        findings.notes.append(
            f"{source.path} also holds {' and '.join(source.other_formats)} annotations. The "
            f"{source.format} ones were read; --format (in export, --data_format) chooses "
            "others."
        )
    if not total.images and findings.ok:
        fix = "Check that it is the right file or folder."
        findings.errors.append(InputError("No image is annotated.", place=source.path, fix=fix))
    _report_missing(source, reading, roles, total, findings, needs_images)
    _report_parts(parts, roles, findings)
    _report_contents(total, findings)
    survey = summarise(source.format, by_split, findings)
    return Scan(survey, roles, total, reading.numbered_classes, reading.deep_images)


def images_by_split(
    source: Source, findings: Findings | None = None, *, for_training: bool = True
) -> dict[str, list[AnnotatedImage]]:
    """Faults go to `findings`; without it, they are logged and raised."""
    found: list[tuple[str, AnnotatedImage]] = []
    done = scan(source, lambda part, image: found.append((part, image)), for_training=for_training)
    if findings is None:
        done.survey.findings.report()
    else:
        findings.extend(done.survey.findings)
    return {
        split: [image for part, image in found if done.roles.get(part) == split]
        for split in done.survey.splits
    }


def summarise(kind: str, by_split: Mapping[str, Counts], findings: Findings) -> Survey:
    total = Counts.total(by_split.values())
    order = (splits.TRAIN, splits.VAL, splits.TEST)
    return Survey(
        kind,
        total.images,
        sum(total.classes.values()),
        dict(sorted(total.classes.items())),
        {split: by_split[split].images for split in order if split in by_split},
        max(total.images_by_objects, default=0),
        total.masks > 0,
        len({name for names in total.keypoints.values() for name in names}),
        findings,
    )


def _report_missing(
    source: Source,
    reading: Reading,
    roles: Mapping[str, str],
    total: Counts,
    findings: Findings,
    needs_images: bool,
) -> None:
    missing = [examples for part, examples in reading.missing_images.items() if part in roles]
    if not missing:
        return
    are_all_missing = sum(examples.count for examples in missing) >= total.images
    error = InputError(
        f"Images that were not found, of {total.images:,}: {' and '.join(map(str, missing))}.",
        place=source.images_folder or source.path,
        fix="Give their folder with --images"
        + ("." if are_all_missing else ", or leave them out with --skip_bad_images."),
    )
    if are_all_missing and not needs_images:
        findings.warnings.append(f"{error.place}: {error.problem} Only annotations were checked.")
    else:
        findings.errors.append(error)


def _report_parts(
    parts: Mapping[str, Counts], roles: Mapping[str, str], findings: Findings
) -> None:
    if left_out := sum(counts.images for part, counts in parts.items() if part not in roles):
        findings.warnings.append(
            f"Annotated images that were left out, as they are in no split: {left_out:,}. "
            "Add them to the list or folder of one."
        )
    if splits.TRAIN in roles and splits.UNNAMED in roles:
        findings.warnings.append(
            f"Images outside `train` that count as training data too: "
            f"{parts[splits.UNNAMED].images:,}. If they are held out, call their folder, file or "
            "split `val` or `test`."
        )
    for part in (splits.VAL, splits.TEST):
        if roles.get(part) == part and not parts[part].classes and findings.ok:
            findings.warnings.append(f"No {part} image has an object, so no mAP can be measured.")
        if roles.get(part) == splits.TRAIN:
            findings.warnings.append(
                f"The source has no training split apart from its {part} images, so these count "
                "as training data. To keep them for evaluation, put them beside a `train` split."
            )


def _report_contents(total: Counts, findings: Findings) -> None:
    objects = sum(total.classes.values())
    if total.images and not objects and findings.ok:
        findings.warnings.append("No image has any object, so this set cannot train a model.")
    if 0 < total.masks < objects:
        findings.warnings.append(
            f"Only {total.masks:,} of {objects:,} objects have a mask. The others get their box "
            "as one, with a weight of 0 in training."
        )
    if (most := max(total.images_by_objects, default=0)) > _DEFAULT_BOX_LIMIT:
        lost = sum(max(0, n - _DEFAULT_BOX_LIMIT) * k for n, k in total.images_by_objects.items())
        findings.warnings.append(
            f"Images hold up to {most:,} objects, and the default limit of {_DEFAULT_BOX_LIMIT} "
            f"would lose {lost:,}. Set the readers' max_number_of_boxes, and the model's "
            f"max_total_detections and max_detections_per_class, to at least {most}. With "
            "`tiling`, these limits count for each tile."
        )
    findings.warnings += slips.misspelled_classes(total.classes)
    alike = collections.defaultdict(list)
    for name in sorted(total.classes):
        alike[_skeleton(name)].append(name)
    if groups := [" and ".join(map(repr, names)) for names in alike.values() if len(names) > 1]:
        findings.warnings.append(
            f"Class names that look alike were kept apart: {'; '.join(groups[:5])}. If they are "
            "one class, spell them alike and save the files as UTF-8."
        )


def _skeleton(name: str) -> str:
    """The name without case, spacing, or accents that a wrongly guessed code page could change."""
    name = re.sub(r"[ _-]+(?=\w)", " ", values.fold(name))
    is_latin = len(re.findall("[a-z]", name)) > len(name) / 2
    return re.sub(r"[^\0-\x7f]+", "?", name) if is_latin else name
