"""Annotation sets in Pascal VOC, COCO, YOLO and CSV form. Nothing here imports TensorFlow."""

from __future__ import annotations

from collections.abc import Callable

from object_detection.core.errors import InputError
from object_detection.core.files import PathLike
from object_detection.core.findings import Findings
from object_detection.data.annotations import summary
from object_detection.data.annotations.sources import Options, Source, recognises
from object_detection.data.annotations.summary import Survey
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint

__all__ = [
    "AnnotatedImage",
    "AnnotatedObject",
    "Keypoint",
    "Survey",
    "read",
    "recognises",
    "survey",
]


def read(
    source: PathLike,
    images: PathLike | None = None,
    findings: Findings | None = None,
    *,
    format: str | None = None,
    upright: bool = False,
    skip_bad_images: bool = False,
) -> dict[str, list[AnnotatedImage]]:
    """Returns the annotated images under `train`, `val` and `test`, as far as the source has them.

    A source without a split is all `train`. Faults go to `findings`; without it, they are logged
    and raised. Boxes stay in pixels only if neither the annotations nor an image give a size.
    """
    opened = Source(source, Options(images, format, upright, skip_bad_images))
    return summary.images_by_split(opened, findings)


def survey(
    source: PathLike,
    images: PathLike | None = None,
    progress: Callable[[], object] | None = None,
    *,
    format: str | None = None,
    upright: bool = False,
    skip_bad_images: bool = False,
) -> Survey:
    """Counts and checks a source, and calls `progress` after each image. No fault is raised."""
    try:
        opened = Source(source, Options(images, format, upright, skip_bad_images))
        return summary.scan(opened, lambda part, image: progress and progress()).survey
    except InputError as error:
        return Survey(findings=Findings(errors=[error]))
