"""Checks one file of any kind: the library behind `object-detection check`.

TensorFlow is imported only to read records or a checkpoint.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
import re
from typing import TYPE_CHECKING, Any

from object_detection.checkpoints.pretrained import detectors
from object_detection.config import checks as config_checks
from object_detection.config import families, limits
from object_detection.config import label_map as label_maps
from object_detection.config import pipeline as pipelines
from object_detection.config.label_map import LabelMap
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import Progress
from object_detection.core.wording import width_by_height
from object_detection.data.records import tfrecord
from object_detection.engine.checks import scripts
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

if TYPE_CHECKING:
    from object_detection.data.records.surveying import Survey

CONFIG, LABEL_MAP, RECORDS, CHECKPOINT = "config", "label_map", "records", "checkpoint"
ANNOTATIONS, SCRIPT, NOTEBOOK, UNKNOWN = "annotations", "script", "notebook", "unknown"
PRETRAINED = "pretrained_model"

_KINDS_BY_NAME = {
    SCRIPT: r"\.py$",
    NOTEBOOK: r"\.ipynb$",
    CHECKPOINT: r"\.(index|data-\d+-of-\d+)$",
    CONFIG: r"\.config$",
    RECORDS: r"\.(tf)?rec(ords?)?(\.gz|[-_]?\d.*)?$|-\d+-of-\d+$",
}
_PROTO_TEXT_NAME = r"\.(pbtxt|pbtext|prototxt)$"
_KINDS_BY_TEXT = {
    CONFIG: r"^[^\S\n]*(model|train_config|train_input_reader)[\s:]*\{",
    LABEL_MAP: r"^[^\S\n]*item[\s:]*\{",
}


@dataclasses.dataclass
class FileReport:
    """What a file holds and what is wrong with it. Counts are None where they do not apply."""

    file: str
    kind: str = UNKNOWN
    findings: Findings = dataclasses.field(default_factory=Findings)
    summary: list[str] = dataclasses.field(default_factory=list)
    images: int | None = None
    objects: int | None = None
    # For data, each name's number of objects. For a label map, each name's id.
    classes: dict[str, int] | None = None

    @property
    def ok(self) -> bool:
        return self.findings.ok

    def to_json(self) -> dict[str, Any]:
        counts = {"images": self.images, "objects": self.objects, "classes": self.classes}
        return {
            "file": self.file,
            "kind": self.kind,
            "ok": self.ok,
            "errors": list(dict.fromkeys(map(str, self.findings.errors))),
            "warnings": list(dict.fromkeys(self.findings.warnings)),
            "notes": list(dict.fromkeys(self.findings.notes)),
            **{key: value for key, value in counts.items() if value is not None},
        }


def check_file(
    path: files.PathLike,
    label_map: files.PathLike | LabelMap | None = None,
    *,
    data: bool = True,
    images: files.PathLike | None = None,
    format: str | None = None,
    progress: Progress | None = None,
    upright: bool = False,
    skip_bad_images: bool = False,
) -> FileReport:
    """Checks a config, label map, record file or pattern, annotation set, checkpoint or script.

    A pretrained model is checked if it is on disk: nothing is downloaded.
    Faults are returned, not raised. Records and annotations are compared with `label_map`. With
    `data`, so are a config's records, label maps and fine-tune checkpoint with the config.
    `images`, `format`, `upright` and `skip_bad_images` are for annotations, as in `convert`.
    """
    report = FileReport(os.fspath(path))
    with report.findings.catching():
        detectors.refuse_near_miss(report.file)
        report.kind = PRETRAINED if detectors.recognises(path) else kind_of(report.file)
        if report.kind == PRETRAINED:
            _check_pretrained(report, data)
        elif report.kind == CONFIG:
            _check_config(report, data, progress)
        elif report.kind == LABEL_MAP:
            _check_label_map(report)
        elif report.kind == CHECKPOINT:
            _check_checkpoint(report)
        elif report.kind in (SCRIPT, NOTEBOOK):
            report.summary.append(scripts.check(report.file, report.findings))
        elif report.kind == RECORDS:
            _check_records(report, _loaded(label_map, report.findings), progress)
        else:
            names = _loaded(label_map, report.findings)
            reading = {"format": format, "upright": upright, "skip_bad_images": skip_bad_images}
            _check_annotations(report, names, progress, images, reading)
    return report


def kind_of(path: str) -> str:
    """What a path is meant to be, by its name and else by its content."""
    native = files.native(path)
    if os.path.isdir(native):
        return ANNOTATIONS
    name = os.path.basename(native).lower()
    if files.is_darknet_weights(name):
        return CHECKPOINT
    for kind, pattern in _KINDS_BY_NAME.items():
        if re.search(pattern, name):
            return kind
    if not files.exists(path):
        if files.exists(path + ".index"):
            return CHECKPOINT
        if files.glob(path):
            return RECORDS
        raise files.missing(path)
    if tfrecord.starts_with_a_record(native):
        return RECORDS
    if not name.endswith((".xml", ".json", ".csv")) and (by_text := _kind_of_text(path)):
        return by_text
    return LABEL_MAP if re.search(_PROTO_TEXT_NAME, name) else ANNOTATIONS


def in_folder(folder: str, *kinds: str) -> list[str]:
    """The configs, label maps and records directly in a folder, or only those of `kinds`."""
    patterns = (_KINDS_BY_NAME[CONFIG], _PROTO_TEXT_NAME, _KINDS_BY_NAME[RECORDS])
    names = sorted(os.listdir(folder))
    found = [name for pattern in patterns for name in names if re.search(pattern, name.lower())]
    paths = [os.path.join(folder, name) for name in dict.fromkeys(found)]
    wanted = kinds or (CONFIG, LABEL_MAP, RECORDS)
    return [path for path in paths if os.path.isfile(path) and kind_of(path) in wanted]


def _kind_of_text(path: str) -> str | None:
    try:
        text = files.read_text(path, pipelines.MAX_BYTES)
    except InputError:  # Binary or large, so neither of these kinds.
        return None
    kinds = (kind for kind, start in _KINDS_BY_TEXT.items() if re.search(start, text, re.MULTILINE))
    return next(kinds, None)


def _loaded(label_map: files.PathLike | LabelMap | None, findings: Findings) -> LabelMap | None:
    if label_map is None or isinstance(label_map, LabelMap):
        return label_map
    with findings.catching():
        return label_maps.load(label_map, findings)
    return None


def _check_config(report: FileReport, data: bool, progress: Progress | None) -> None:
    findings = report.findings
    pipeline = pipelines.load(report.file, findings=findings)
    training, evaluating = pipeline.HasField("train_config"), bool(pipeline.eval_input_reader)
    findings.extend(
        config_checks.check_pipeline(pipeline, training=training, evaluating=evaluating)
    )
    report.summary += _describe_config(pipeline)
    if training and not pipeline.train_config.num_steps:
        findings.warnings.append("`num_steps` is 0 or not set, so `train` needs it or `--minutes`.")
    if training and not pipeline.HasField("train_input_reader"):
        findings.warnings.append("There is no `train_input_reader`, so the config cannot train.")
    if not data or any(limits.excesses(pipeline)):
        return
    from object_detection.builders import model_builder
    from object_detection.engine.checks import runs

    model = None
    if findings.ok:
        with findings.catching():
            channels = pipeline.train_input_reader.num_additional_channels
            model = model_builder.build(pipeline.model, True, num_additional_channels=channels)
    checked = runs.all_data(pipeline, model, progress)
    findings.extend(checked)
    for field, survey in checked.surveys.items():
        report.summary.append(f"{field}: {_describe_records(survey)}")
    if survey_of_training := checked.surveys.get(runs.TRAIN_READER):
        _take_counts(report, survey_of_training)


def _describe_config(pipeline: TrainEvalPipelineConfig) -> list[str]:
    if not families.is_known(pipeline.model):
        return []
    block, train = families.block(pipeline.model), pipeline.train_config
    name = families.of(pipeline.model).name
    model = f"{name} on {block.feature_extractor.type}, num_classes {block.num_classes}"
    has_resizer = block.image_resizer.WhichOneof("image_resizer_oneof")
    if size := has_resizer and pipelines.input_size(block.image_resizer):
        model += f", {width_by_height(width=size[1], height=size[0])} input"
    if not pipeline.HasField("train_config"):
        return [model]
    start = train.fine_tune_checkpoint or "random weights"
    backbone = train.pretrained_backbone.hub_model or train.pretrained_backbone.weights_path
    if backbone and not train.fine_tune_checkpoint:
        start = f"the pretrained backbone {backbone}"
    steps = wording.counted(train.num_steps, "step") if train.num_steps else "Training"
    return [model, f"{steps} at batch size {train.batch_size}, from {start}"]


def _check_label_map(report: FileReport) -> None:
    label_map = label_maps.load(report.file, report.findings)
    items = (item for item in label_map.proto.item if item.id > 0)
    report.classes = {item.name or item.display_name: item.id for item in items}
    label_map.require_trainable()
    report.summary.append(
        f"{wording.counted(len(label_map.names), 'class')}; use num_classes {label_map.max_id}"
    )


def _check_checkpoint(report: FileReport) -> None:
    from object_detection.checkpoints import architectures, classes, finding
    from object_detection.checkpoints.contents import Contents
    from object_detection.checkpoints.darknet import weights as darknet_weights

    prefix = finding.resolve(report.file)
    if finding.is_darknet(prefix):
        count = len(darknet_weights.read_values(prefix))
        report.summary.append(f"Darknet weights with {darknet_weights.describe(count)}")
        return
    contents = Contents(prefix)
    shapes, step = contents.shapes_by_path, contents.step
    class_count = architectures.class_count(shapes, classes.largest_id(prefix))
    facts = [
        architectures.describe(shapes) or "an unknown architecture",
        *([wording.counted(class_count, "class")] if class_count else []),
        "no training state" if step is None else f"step {step:,}",
    ]
    report.summary.append(", ".join(facts))
    contents.verify()
    contents.require_finite(contents.variable_keys)


def _check_pretrained(report: FileReport, data: bool) -> None:
    source = None if detectors.needs_download(report.file) else detectors.find(report.file, False)
    if source is None:
        if detectors.may_be_a_mistyped_path(report.file):
            report.kind = UNKNOWN
            raise files.missing(report.file)
        report.findings.notes.append("It was not checked, as it has not been downloaded yet.")
        return
    pipeline, names = source.pipeline(), source.label_map()
    report.summary += [str(source.origin), _describe_config(pipeline)[0]]
    if names:
        report.classes = {name: id_ for id_, name in names.names.items()}
    else:
        report.findings.notes.append("The names of its classes are not known.")
    if data:
        from object_detection.builders import model_builder
        from object_detection.checkpoints import restoring

        restoring.restore_model(model_builder.build(pipeline.model, False), source.weights)


def _check_records(report: FileReport, names: LabelMap | None, progress: Progress | None) -> None:
    paths = tfrecord.expand([report.file], field="")
    from object_detection.data.records import verdicts
    from object_detection.engine.checks import runs

    survey = runs.full_survey(paths, names, None, report.file, progress)
    report.findings.extend(verdicts.judge(survey, report.file))
    report.summary.append(_describe_records(survey))
    _take_counts(report, survey)


def _take_counts(report: FileReport, survey: Survey) -> None:
    report.images, report.objects = survey.images, survey.objects
    report.classes = dict(survey.classes.most_common())


def _describe_records(survey: Survey) -> str:
    most = max(survey.kept_per_image, default=0)
    facts = _counts(survey.images, survey.objects, most, "a tile" if survey.tiling else "an image")
    if len(survey.paths) > 1:
        facts.insert(0, f"{len(survey.paths):,} files")
    facts += [f"mask_type {mask_type}" for mask_type in sorted(survey.mask_types)]
    if survey.num_keypoints:
        facts.append(f"num_keypoints {survey.num_keypoints}")
    return ", ".join(facts)


def _counts(images: int, objects: int, most: int, unit: str = "an image") -> list[str]:
    crowding = f" (up to {most:,} in {unit})" if most > 1 and images > 1 else ""
    return [wording.counted(images, "image"), wording.counted(objects, "object") + crowding]


def _check_annotations(
    report: FileReport,
    names: LabelMap | None,
    progress: Progress | None,
    images: files.PathLike | None,
    reading: dict[str, Any],
) -> None:
    from object_detection.data import annotations

    if not annotations.recognises(report.file):
        report.kind = UNKNOWN
        raise InputError(
            "This is not a config, label map, record file, checkpoint or annotation set.",
            place=report.file,
            fix="Name one of those. Annotations can be Pascal VOC, COCO, YOLO, CSV or Label"
            " Studio's JSON (not JSON-MIN).",
        )
    with progress(report.file, None) if progress else contextlib.nullcontext() as advance:
        survey = annotations.survey(report.file, images, advance, **reading)
    report.kind, report.images, report.objects = survey.kind, survey.images, survey.objects
    report.classes = dict(collections.Counter(survey.classes).most_common())
    report.findings.extend(survey.findings)
    facts = _counts(survey.images, survey.objects, survey.most_objects)
    facts += ["with masks"] * survey.has_masks
    if survey.num_keypoints:
        facts.append(f"{survey.num_keypoints} keypoints each")
    report.summary.append(", ".join(facts))
    if len(survey.splits) > 1:
        report.summary.append(", ".join(f"{name} {n:,}" for name, n in survey.splits.items()))
    if names:
        _compare_classes(report, report.classes, names)


def _compare_classes(report: FileReport, classes: dict[str, int], names: LabelMap) -> None:
    unknown = {text: count for text, count in classes.items() if names.match(text) is None}
    if not unknown:
        return
    problem = f"{names.place} lacks these classes: {names.describe_unknown(unknown)}."
    if len(unknown) == len(classes):
        fix = "Use the label map of these annotations; `object-detection convert` writes one."
        report.findings.errors.append(InputError(problem, place=report.file, fix=fix))
    else:
        report.findings.warnings.append(f"{report.file}: {problem}")
