"""Finds what is wrong with a config by itself. No record, label map or checkpoint is read.

Each rule stands once: the builders apply these same ones before they build.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from object_detection.config import (
    families,
    limits,
    multi_scale,
    schedule_checks,
    schema,
    support,
    value_checks,
    without_effect,
)
from object_detection.core.errors import InputError, raise_together
from object_detection.core.findings import Findings
from object_detection.protos.model_pb2 import DetectionModel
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

    model = pipeline.model
    findings.errors += _family_errors(model, training, extra_extractors)
    if families.is_known(model):
        findings.errors += _run_errors(model, training and pipeline.train_config.use_xla)
    if training and pipeline.train_config.HasField("multi_scale"):
        with findings.catching():
            multi_scale.resizers(pipeline)
    findings.extend(value_checks.check(settings))
    if training:
        findings.extend(schedule_checks.check(pipeline.train_config, train_steps))
    if note := without_effect.note(model, settings):
        findings.notes.append(note)
    return _shortened(findings)


def require_buildable(
    model: DetectionModel, training: bool, extra_extractors: Collection[str] = ()
) -> None:
    """Raises one error for all faults in the `model` block.

    A block that only a run needs, such as `post_processing`, may be missing.
    """
    limits.require_within(model, "model.")
    errors = _family_errors(model, training, extra_extractors)
    raise_together(errors + value_checks.errors_in(model, "model"))


def _shortened(findings: Findings) -> Findings:
    if rest := len(findings.errors[_MAX_LISTED:]):
        more = InputError(f"{rest:,} more faults are not shown.", fix="Mend those above first.")
        findings.errors[_MAX_LISTED:] = [more]
    return findings


def _family_errors(
    model: DetectionModel, training: bool, extra: Collection[str]
) -> list[InputError]:
    findings = Findings()
    with findings.catching():
        family, block = families.of(model), families.block(model)
        known = [*family.extractors, *extra]
        if block.feature_extractor.type not in known:
            findings.errors.append(_unknown_extractor(family, block.feature_extractor.type, known))
        place = f"model.{family.name}"
        findings.errors += value_checks.missing(getattr(model, family.name), place, "num_classes")
        findings.errors += family.errors(model, training)
    return findings.errors


def _run_errors(model: DetectionModel, uses_xla: bool) -> Iterator[InputError]:
    """What stops a run, though the model can be built."""
    family = families.of(model)
    required = f"image_resizer {family.required_fields}"
    yield from value_checks.missing(getattr(model, family.name), f"model.{family.name}", required)
    if uses_xla and (obstacle := family.capabilities(model).xla_obstacle):
        problem = f"XLA cannot compile {obstacle}."
        yield InputError(problem, place="train_config.use_xla", fix="Remove it.")


def _unknown_extractor(family: families.Family, name: str, known: list[str]) -> InputError:
    place = f"model.{family.name}.feature_extractor.type"
    for other in families.FAMILIES.values():
        if name in other.extractors:
            return InputError(
                f"`{name}` is an extractor for `{other.name}`, not for `{family.name}`.",
                place=place,
                fix=f"Choose one of: {', '.join(known)}.",
            )
    error = support.unsupported("feature extractor", name, known, place=place)
    if name in support.TF1_EXTRACTORS or not family.takes_users_extractors:
        return error
    own = "Register an extractor of your own in `model_builder` before the model is built."
    return InputError(error.problem, place=place, fix=f"{error.fix} {own}")
