"""Turns a survey of records into errors, warnings and notes."""

from __future__ import annotations

from object_detection.config.label_map import LabelMap
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.wording import counted, listed
from object_detection.data.annotations import slips
from object_detection.data.records import surveying
from object_detection.data.records.surveying import Survey

_BOX_FLAWS = {
    surveying.SWAPPED: "swapped corners, which are put in order",
    surveying.CLIPPED: "an edge just outside the image, which is clipped",
    surveying.EMPTY: "no width or height, and is dropped",
    surveying.NOT_A_NUMBER: "a NaN coordinate, and is dropped",
}
_IMAGE_REMARKS = {
    surveying.TURNED: (
        "turned upright by EXIF orientation, as the annotated size is the upright one"
    ),
    surveying.UNDECIDED: (
        "with an EXIF orientation, where the annotated size cannot tell which view the boxes are"
        " for. The stored pixels are used; if the boxes were drawn on the upright view, save the"
        " images upright"
    ),
    surveying.MORE_FRAMES: "with several frames, of which only the first is read",
    surveying.DEEP_CHANNELS: (
        "with additional channels of 16 bits, of which only the top 8 are read. Scale them to"
        " 0..255 before you write the records"
    ),
    surveying.OTHER_SHAPE: (
        "of another shape than image/width and image/height say. If the boxes were divided by"
        " those, they miss their objects"
    ),
}


def judge(survey: Survey, place: str) -> Findings:
    """What is wrong with the records whatever model reads them. Messages start with `place`."""
    findings = Findings()
    for error, count in survey.faults.values():
        others = f" {counted(count - 1, 'more record')} like it." if count > 1 else ""
        counting = InputError(error.problem + others, place=error.place, fix=error.fix)
        findings.errors.append(counting if others else error)
    if survey.empty_files and (survey.images or survey.faults):
        findings.warnings.append(f"empty, with no records: {listed(survey.empty_files)}.")
    elif survey.empty_files:
        findings.errors.append(
            InputError(
                "There are no records: the file has 0 bytes.",
                place=listed(survey.empty_files),
                fix="Write the records again. The script that wrote them found no images, or"
                " failed before it closed the file.",
            )
        )
    _judge_boxes(survey, findings)
    _judge_images(survey, findings)
    _judge_classes(survey, findings, place)
    if survey.complete:
        findings.warnings += slips.misspelled_classes(survey.classes)
    sample = "" if survey.complete else f" (in a sample of {counted(survey.images, 'record')})"
    findings.warnings = [f"{place}{sample}: {warning}" for warning in findings.warnings]
    findings.notes = [f"{place}{sample}: {note}" for note in findings.notes]
    return findings


def first_places(survey: Survey, kind: str) -> str:
    return "first in " + ", ".join(survey.tallies[kind].first)


def _judge_boxes(survey: Survey, findings: Findings) -> None:
    lines = [
        f"\n  {counted(survey.tallies[kind].count, 'box')}: {flaw}; {first_places(survey, kind)}."
        for kind, flaw in _BOX_FLAWS.items()
        if kind in survey.tallies
    ]
    if lines:
        findings.warnings.append("some boxes are flawed." + "".join(lines))


def _judge_images(survey: Survey, findings: Findings) -> None:
    for kind, remark in _IMAGE_REMARKS.items():
        if kind in survey.tallies:
            images = counted(survey.tallies[kind].count, "image")
            messages = findings.notes if kind == surveying.TURNED else findings.warnings
            messages.append(f"{images} {remark}; {first_places(survey, kind)}.")


def _judge_classes(survey: Survey, findings: Findings, place: str) -> None:
    dropped = []
    label_map = survey.label_map
    if label_map and survey.unknown_texts:
        dropped.append(_unknown_texts(survey, label_map))
    if surveying.CLASSLESS in survey.tallies:
        objects = counted(survey.tallies[surveying.CLASSLESS].count, "object")
        dropped.append(
            f"dropping {objects} without a class (no text, and no label from 1 up);"
            f" {first_places(survey, surveying.CLASSLESS)}."
        )
    if surveying.LABEL_0 in survey.tallies:
        objects = counted(survey.tallies[surveying.LABEL_0].count, "object")
        dropped.append(
            f"{objects} with label 0, which is no class;"
            f" {first_places(survey, surveying.LABEL_0)}. If the labels count from 0, every"
            " class is off by one: add 1 to them."
        )
    if label_map:
        _judge_matches(survey, label_map, findings, place)
    if survey.objects and not survey.kept and not survey.faults:
        names = f" The map has {_names(label_map)}." if label_map and dropped else ""
        fix = "Use the label map that the records were made with, or correct the records."
        findings.errors.append(
            InputError(
                f"None of its {counted(survey.objects, 'object')} can be used:"
                f" {' '.join(dropped) or 'every box is empty or NaN.'}{names}",
                place=place,
                fix=fix if names else "Correct the script that wrote the records.",
            )
        )
    else:
        findings.warnings += dropped


def _names(label_map: LabelMap) -> str:
    return listed(f"{name!r} ({id_})" for id_, name in label_map.names.items())


def _unknown_texts(survey: Survey, label_map: LabelMap) -> str:
    cases = label_map.describe_unknown(survey.unknown_texts)
    objects = counted(survey.unknown_texts.total(), "object")
    return f"dropping {objects} whose class is not in {label_map.place}: {cases}."


def _judge_matches(survey: Survey, label_map: LabelMap, findings: Findings, place: str) -> None:
    if survey.mended_texts:
        cases = listed(
            f"{text!r} as {label_map.names.get(label_map.match(text) or 0)!r} ({count:,})"
            for text, count in survey.mended_texts.most_common()
        )
        findings.notes.append(f"reading {cases}: they differ only in case or outer spaces.")
    if survey.overruled_labels:
        cases = listed(
            f"{clash} ({counted(count, 'object')})"
            for clash, count in survey.overruled_labels.most_common()
        )
        findings.warnings.append(f"class text and label disagree, and the text wins: {cases}.")
    unnamed = [class_id for class_id in sorted(survey.kept) if class_id not in label_map.names]
    if not unnamed:
        return
    problem = f"Objects have the labels {listed(unnamed)}, which {label_map.place} lacks."
    if len(unnamed) == len(survey.kept) and survey.complete:
        fix = "Use the label map that the records were made with."
        problem += f" It has {_names(label_map)}."
        findings.errors.append(InputError(problem, place=place, fix=fix))
    else:
        findings.warnings.append(problem)
