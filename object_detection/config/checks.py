"""Finds what is wrong with a config by itself. No record, label map or checkpoint is read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from object_detection.config import (
    limits,
    multi_scale,
    schedule_checks,
    schema,
    support,
    value_checks,
    without_effect,
    yolo_anchors,
)
from object_detection.config import pipeline as pipelines
from object_detection.config.schema import Setting
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.protos import model_pb2
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_MAX_LISTED = 30


def check_pipeline(
    pipeline: TrainEvalPipelineConfig,
    *,
    training: bool,
    evaluating: bool,
    extra_extractors: Collection[str] = (),
    train_steps: int | None = None,
    eval_index: int | None = None,
) -> Findings:
    """Checks the model, and the parts of the config that the job at hand uses.

    Args:
      extra_extractors: the extractor types that users have registered in `model_builder`.
      train_steps: the step to reach, where it differs from `num_steps`.
      eval_index: the one eval reader that is used. By default all are checked.
    """
    findings = Findings(errors=list(limits.excesses(pipeline)))
    if not findings.ok:
        return _shortened(findings)  # The other checks count on the limits.
    unused = [] if training else ["train_config", "train_input_reader", "graph_rewriter"]
    if not evaluating:
        unused += ["eval_config", "eval_input_reader"]
    elif eval_index is not None:
        readers = range(len(pipeline.eval_input_reader))
        unused += [f"eval_input_reader[{index}]" for index in readers if index != eval_index]
    settings = [s for s in schema.settings(pipeline) if not s.path.startswith(tuple(unused))]

    with findings.catching():
        _check_extractor(pipeline.model, extra_extractors)
        if pipeline.model.HasField("yolo"):
            yolo_anchors.shapes(pipeline.model.yolo)
    if training and pipeline.train_config.HasField("multi_scale"):
        with findings.catching():
            multi_scale.resizers(pipeline)
    findings.errors += _unsupported_choices(settings)
    findings.extend(value_checks.check(settings))
    if training:
        findings.extend(schedule_checks.check(pipeline.train_config, train_steps))
        findings.errors += value_checks.sampled_proposals(pipeline.model)
        findings.errors += _uncompilable(pipeline)
    if note := without_effect.note(settings):
        findings.notes.append(note)
    return _shortened(findings)


def _shortened(findings: Findings) -> Findings:
    if rest := len(findings.errors[_MAX_LISTED:]):
        more = InputError(f"{rest:,} more faults are not shown.", fix="Mend those above first.")
        findings.errors[_MAX_LISTED:] = [more]
    return findings


def _check_extractor(model: model_pb2.DetectionModel, extra: Collection[str]) -> None:
    if model.HasField("experimental_model"):
        return  # It is among the unsupported choices.
    name = pipelines.family(model).feature_extractor.type
    family = model.WhichOneof("model") or ""
    known = [*support.EXTRACTORS[family], *extra]
    if name in known:
        return
    place = f"model.{family}.feature_extractor.type"
    for other_family, names in support.EXTRACTORS.items():
        if name in names:
            raise InputError(
                f"`{name}` is an extractor for `{other_family}`, not for `{family}`.",
                place=place,
                fix=f"Choose one of: {', '.join(known)}.",
            )
    kind = "YOLO network" if family == "yolo" else "feature extractor"  # YOLO takes no user's.
    raise support.unsupported(kind, name, known, place=place)


def _uncompilable(pipeline: TrainEvalPipelineConfig) -> Iterator[InputError]:
    model = pipeline.model
    crops = model.HasField("faster_rcnn") and model.faster_rcnn.number_of_stages > 1
    if crops and pipeline.train_config.use_xla:
        yield InputError(
            "XLA cannot compile the crops that an R-CNN's second stage takes.",
            place="train_config.use_xla",
            fix="Remove it.",
        )


def _unsupported_choices(settings: Iterable[Setting]) -> Iterator[InputError]:
    for setting in settings:
        field = setting.field
        if setting.key == "EvalConfig.metrics_set":
            if setting.value not in support.METRICS:
                yield support.unsupported("metric", setting.value, place=setting.path)
        elif not setting.is_default:
            names = [field.name]
            if field.enum_type:
                names.append(field.enum_type.values_by_number[setting.value].name)
            for name in support.NOT_BUILT.keys() & names:
                yield support.unsupported("field", name, place=setting.path)
