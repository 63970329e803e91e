"""Whether the deep images of some records keep their content under a model's `pixel_range`."""

from __future__ import annotations

from object_detection.core.findings import Findings
from object_detection.data import pixel_range
from object_detection.data.annotations.deep_images import with_values
from object_detection.data.annotations.tally import Examples
from object_detection.data.pixel_range import FEW_GREYS, FIELD, TOP_BYTE, PixelRange
from object_detection.data.records.surveying import Survey
from object_detection.protos.model_pb2 import DetectionModel


def check(model: DetectionModel, survey: Survey, field: str, findings: Findings) -> None:
    with findings.catching():
        own = PixelRange.of_model(model)
        _check_contrast(own, survey, field, findings)
        _check_conversions(own, survey, field, findings)


def _check_contrast(own: PixelRange | None, survey: Survey, field: str, findings: Findings) -> None:
    flat = Examples()
    for place, usual, scaled_from in survey.deep_images:
        scalings = [*filter(None, (scaled_from, own))] or [TOP_BYTE]
        if any(scaling.flattens(usual) for scaling in scalings):
            flat.add(with_values(place, usual))
    if flat.count:
        findings.warnings.append(
            f"{field}: images that come out nearly flat, with under {FEW_GREYS} grey levels:"
            f" {flat}. {FIELD} is {own or 'not set'}. Use images of one unit, and a range that fits"
            " them."
        )


def _check_conversions(
    own: PixelRange | None, survey: Survey, field: str, findings: Findings
) -> None:
    usual = [own] if own else [pixel_range.default(is_float) for is_float in (False, True)]
    for other in sorted({scaled for _, _, scaled in survey.deep_images if scaled} - {*usual}):
        if own:
            outcome = (
                f"They are scaled again, from the model's {own}. To keep every grey level, write"
                " them with `object-detection convert --pixel_range"
                f" {own.black:.9g} {own.white:.9g}`."
            )
        else:
            outcome = f"The model has no {FIELD}, so `predict` scales the same images differently."
        findings.warnings.append(f"{field}: its images were scaled from {other}. {outcome}")
