"""What a config asks of its records, against what a survey found in them."""

from __future__ import annotations

from object_detection.builders import metrics_builder
from object_detection.config import families, label_map_checks, limits
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.wording import counted
from object_detection.data import pixel_range
from object_detection.data.annotations.deep_images import with_values
from object_detection.data.annotations.tally import Examples
from object_detection.data.pixel_range import FEW_GREYS, FIELD, TOP_BYTE, PixelRange
from object_detection.data.records import surveying
from object_detection.data.records.surveying import Survey
from object_detection.data.records.verdicts import first_places
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


def for_training(pipeline: TrainEvalPipelineConfig, survey: Survey, field: str) -> Findings:
    findings = Findings()
    reader, model = pipeline.train_input_reader, pipeline.model
    _check_classes(model, survey, field, findings)
    _check_pixels(model, survey, field, findings)
    if _is_sound(survey) and not survey.objects:
        findings.errors.append(
            InputError(
                f"There is no object at all in its {counted(survey.images, 'image')}, and so"
                " nothing to learn.",
                place=field,
                fix="Check that the script that wrote the records found the annotations.",
            )
        )
    if survey.label_map and survey.kept and _is_sound(survey) and survey.complete:
        names = survey.label_map.names
        if absent := [repr(name) for id_, name in names.items() if id_ not in survey.kept]:
            findings.notes.append(f"{field}: there are no objects of {wording.listed(absent)}.")
    _check_limits(model, survey, field, findings, reader.max_number_of_boxes)
    can = families.capabilities(model)
    if can.predicts_masks:
        _check_masks(reader, survey, field, "The model learns masks", findings)
    if can.predicts_keypoints:
        _check_keypoints(reader, survey, field, "The model learns keypoints", findings)
    return findings


def for_evaluation(
    pipeline: TrainEvalPipelineConfig, reader: InputReader, survey: Survey, field: str
) -> Findings:
    findings = Findings()
    _check_classes(pipeline.model, survey, field, findings)
    findings.notes.clear()  # Outputs that stay unused matter only before training.
    _check_pixels(pipeline.model, survey, field, findings)
    if _is_sound(survey) and not survey.objects:
        findings.warnings.append(
            f"{field}: there is no object in its {counted(survey.images, 'image')}, so"
            " every detection is a false one and there is no mAP."
        )
    for kind, what in (
        (surveying.REPEATED_ID, "with the image/source_id of an earlier one"),
        (surveying.NO_ID, "without an image/source_id"),
    ):
        if kind in survey.tallies:
            records = counted(survey.tallies[kind].count, "record")
            findings.notes.append(f"{field}: {records} {what}. Each is scored as its own image.")
    _check_limits(pipeline.model, survey, field, findings, max_boxes=None)
    if masked := metrics_builder.mask_sets(pipeline.eval_config):
        _check_masks(reader, survey, field, f"`{masked[0]}` scores masks", findings)
    if pipeline.eval_config.parameterized_metric:
        _check_keypoints(
            reader, survey, field, "`coco_keypoint_metrics` scores keypoints", findings
        )
    return findings


def _is_sound(survey: Survey) -> bool:
    """Counts mean little where records could not be read."""
    return bool(survey.images) and not survey.faults


def _check_classes(model: DetectionModel, survey: Survey, field: str, findings: Findings) -> None:
    num_classes, label_map = families.block(model).num_classes, survey.label_map
    if label_map:
        findings.extend(label_map_checks.against_num_classes(label_map, num_classes, survey.kept))
    named = label_map.names if label_map else {}
    if beyond := sorted(id_ for id_ in survey.kept if id_ > num_classes and id_ not in named):
        fix = f"Set `num_classes: {beyond[-1]}`, the largest label, or correct the records."
        findings.errors.append(
            InputError(
                f"`num_classes` is {num_classes}, so the objects with the labels"
                f" {wording.listed(beyond)} could never be learned.",
                place=field,
                fix=limits.RENUMBER if beyond[-1] > limits.MAX_CLASSES else fix,
            )
        )
    if 0 in survey.kept:
        findings.errors.append(
            InputError(
                f"It has {counted(survey.kept[0], 'object')} with a class text but no label from"
                " 1 up, and there is no label map to look the text up in.",
                place=field,
                fix="Set label_map_path.",
            )
        )


def _check_limits(
    model: DetectionModel, survey: Survey, field: str, findings: Findings, max_boxes: int | None
) -> None:
    def surplus(limit: int) -> str:
        over = {count: images for count, images in survey.kept_per_image.items() if count > limit}
        lost = sum((count - limit) * images for count, images in over.items())
        place = "tile" if survey.tiling else "image"
        return f"{counted(lost, 'object')} in {counted(sum(over.values()), place)}"

    most = max(survey.kept_per_image, default=0)
    can = families.capabilities(model)
    lines = []
    if max_boxes is not None and 0 < max_boxes < most:
        lines.append(
            f"{field}.max_number_of_boxes is {max_boxes}, so {surplus(max_boxes)} would be left"
            f" out of training. Set it to {most} or more."
        )
    for name, limit in can.detection_limits.items():
        if limit < most:
            lines.append(
                f"{name} is {limit}, so {surplus(limit)} could never be detected. Set it to"
                f" {most} or more."
            )
    for name, limit in can.class_detection_limits.items():
        if limit < survey.most_of_a_class:
            lines.append(f"{name} is {limit}. Set it to {survey.most_of_a_class} or more.")
    if lines:
        heading = f"{field}: {'tiles' if survey.tiling else 'images'} have up to {most} objects."
        findings.warnings.append("\n  ".join([heading, *lines]))


def _check_masks(
    reader: InputReader, survey: Survey, field: str, need: str, findings: Findings
) -> None:
    if survey.objects and not survey.mask_types:
        problem = f"{need}, but the records hold none under image/object/mask."
        fix = "Convert annotations that have outlines, or use a config for boxes alone."
        findings.errors.append(InputError(problem, place=field, fix=fix))
    elif not reader.load_instance_masks:
        mask_type = min(survey.mask_types, default="PNG_MASKS")
        fix = f"Set `load_instance_masks: true` and `mask_type: {mask_type}` there."
        problem = f"{need}, but this reader does not load them."
        findings.errors.append(InputError(problem, place=field, fix=fix))


def _check_keypoints(
    reader: InputReader, survey: Survey, field: str, need: str, findings: Findings
) -> None:
    if survey.objects and not survey.num_keypoints:
        problem = f"{need}, but the records hold none under image/object/keypoint."
        fix = "Convert annotations that have keypoints, or use a config for boxes alone."
        findings.errors.append(InputError(problem, place=field, fix=fix))
    elif survey.num_keypoints and not reader.num_keypoints:
        fix = f"Set `num_keypoints: {survey.num_keypoints}` there."
        problem = f"{need}, but this reader does not load them."
        findings.errors.append(InputError(problem, place=field, fix=fix))
    elif gaps := survey.tallies.get(surveying.NO_KEYPOINTS):
        findings.warnings.append(
            f"{field}: {counted(gaps.count, 'record')} with boxes but no keypoints;"
            f" {first_places(survey, surveying.NO_KEYPOINTS)}."
        )


def _check_pixels(model: DetectionModel, survey: Survey, field: str, findings: Findings) -> None:
    """Whether images of more than 8 bits keep their content under the model's `pixel_range`."""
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
