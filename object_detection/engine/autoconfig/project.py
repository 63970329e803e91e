"""Writes a fitted config, and finds it again when the same command resumes a run."""

from __future__ import annotations

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

from object_detection.checkpoints import finding
from object_detection.checkpoints.pretrained import detectors
from object_detection.config import catalogue, families, goals
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data.convert import Progress
from object_detection.engine import run_claim
from object_detection.engine.autoconfig import (
    choosing,
    continuing,
    facts,
    fitted,
    origin,
    planning,
    refreshing,
)
from object_detection.engine.run_folder import RunFolder
from object_detection.outputs import Output, ledger
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_CONFIG = "pipeline.config"


def init(
    data: files.PathLike,
    out: files.PathLike,
    model: str | None = None,
    *,
    images: files.PathLike | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
    pretrained: bool = True,
    goal: str | None = None,
    mirror: bool = True,
    start: str = "",
    earlier: continuing.Earlier | None = None,
    for_resnet: bool = False,
    is_tuned: bool = False,
    minutes: float | None = None,
    **reading: Any,
) -> str:
    """Writes `pipeline.config` in the folder `out`, and returns its path.

    `data` is annotations, which become records in `out/data`, or a folder of records and their
    label map. `model` is a name from the catalogue, or a published detector, whose weights are
    fetched unless `pretrained` is False. `goal` may choose the model instead. Without `mirror`,
    training flips no image. `images`, and the further keywords `format`, `label_map`, `upright`
    and `skip_bad_images`, are as in `convert`. If `start` names a checkpoint that training will
    start from, the network keeps the shape that it has in that one's run. `earlier`, `for_resnet`,
    `is_tuned` and `minutes` are internal.
    """
    folder, source, options = _local(out), str(_local(data)), _options(images, **reading)
    output = refreshing.output_in(folder, source, options, overwrite)
    output.claim([_CONFIG, origin.NAME], advice="train with the config that is there")
    if output.owns(_CONFIG) and finding.in_folder(str(folder)) and not overwrite:
        fix = "Train with it, write to another folder, or add --overwrite."
        problem = "A run rests on this config, which would be overwritten."
        raise InputError(problem, place=output.path(_CONFIG), fix=fix)
    made = origin.Origin(source, "", str(folder), options, pretrained=pretrained, mirror=mirror)
    request = planning.Request(model, goal, pretrained, start, for_resnet, is_tuned)
    plan: planning.Plan | None = None
    if earlier:
        made = dataclasses.replace(made, model=earlier.address, start=earlier.address)
        heritage, settled = earlier.heritage, earlier.splits
    else:
        before = origin.read(folder)
        is_new = not (before and (folder / _CONFIG).exists())  # A new fit keeps the model.
        if not (minutes and is_new and request.leaves_open()):
            plan, before = planning.usual(request), before or origin.of_checkpoint(start)
            is_hurried = before is not None and before.is_hurried and before.model == plan.name
            made = dataclasses.replace(made, model=plan.name, is_hurried=is_hurried)
        heritage, settled = None, None
    with output.staging() as draft:
        prepared = refreshing.prepare(made, output, progress, settled, heritage)
        found, machine = facts.of_data(prepared.drafted), facts.of_machine()
        if earlier:
            text = continuing.config_text(
                earlier, prepared.records, prepared.drafted, found, machine, mirror, minutes
            )
        else:
            if not plan:
                plan = planning.timed(request, minutes or 0, found, machine)
                origin.record_model(draft, plan.name, plan.is_hurried)
            choice = plan.choice
            text = fitted.config_text(
                choice.model,
                prepared.records,
                found,
                machine,
                keep_size=choice.keeps_size,
                pretrained=choice.has_backbone_weights,
                mirror=mirror,
                checkpoint=choice.checkpoint,
                drafted=prepared.drafted,
                levels=_levels_of(start, choice.model) if start else None,
                minutes=minutes,
            )
        files.write_text(draft / _CONFIG, text)
    logger.info("Wrote %s.", output.path(_CONFIG))
    return output.path(_CONFIG)


def for_run(
    data: files.PathLike,
    model_dir: files.PathLike,
    model: str | None = None,
    *,
    images: files.PathLike | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
    pretrained: bool = True,
    goal: str | None = None,
    mirror: bool = True,
    start: str = "",
    earlier: continuing.Earlier | None = None,
    for_resnet: bool = False,
    is_tuned: bool = False,
    minutes: float | None = None,
    **reading: Any,
) -> TrainEvalPipelineConfig:
    """The config to train on `data` with: that of `init`, or the one that it wrote there before.

    If `data` has changed since then, the records are brought up to date.
    """
    folder, source = _local(model_dir), _local(data)
    made, has_begun = origin.read(folder), bool(finding.in_folder(str(folder)))
    wanted = goals.find(goal, model) if goal else None
    if wanted and (made or (folder / _CONFIG).exists()):  # Else `init` chooses, by the data too.
        before = made or origin.of_checkpoint(start)
        model, goal = planning.for_goal(wanted, pretrained, before), None
    begin = functools.partial(
        init,
        data,
        folder,
        images=images,
        progress=progress,
        overwrite=overwrite,
        pretrained=pretrained,
        mirror=mirror,
        start=start,
        earlier=earlier,
        for_resnet=for_resnet or (made is not None and made.model == choosing.RESNET),
        is_tuned=is_tuned,
        minutes=minutes,
        **reading,
    )
    if earlier and folder.exists() and os.path.realpath(earlier.address) == str(folder.resolve()):
        fix = "Name a new --model_dir, so that the earlier run stays as it is."
        raise InputError("--from names this very folder.", place=str(folder), fix=fix)
    with RunFolder(folder).locked():
        run_claim.claim(RunFolder(folder), overwrite, filter(None, [reading.get("label_map")]))
        has_config = (folder / _CONFIG).exists()
        if has_config and not made and origin.NAME in ledger.read(str(folder)):
            made = _new_origin(folder, source, model, overwrite)
        if not has_config or (overwrite and not made and not has_begun):
            if has_begun:
                fix = "Resume it with the config that it began with, or name an empty folder."
                raise InputError("It holds another run's checkpoints.", place=str(folder), fix=fix)
            return pipelines.load(begin(model=model, goal=goal))
        made = _require_origin(made, folder, source, model)
        starts_elsewhere = earlier and made.start != earlier.address
        if starts_elsewhere and not has_begun and Output(folder).owns(_CONFIG):
            return pipelines.load(begin(model=model))
        _require_same_start(made, earlier, has_begun, folder)
        pipeline = pipelines.load(folder / _CONFIG)
        RunFolder(folder).follow_move(pipeline, Path(made.folder).as_posix())
        options = _options(images, **reading)
        earlier_model = None if made.model in (goals.DEFAULT_MODEL, choosing.RESNET) else made.model
        fit_again = functools.partial(
            begin,
            model=model or earlier_model,
            pretrained=pretrained and made.pretrained,
            mirror=mirror and made.mirror,
            **made.options | options,
        )
        if has_begun and not pretrained and made.pretrained and _names_weights(pipeline):
            problem = "--nopretrained was given, but this run began from pretrained weights."
            fix = "Name an empty folder, or leave the flag out to resume."
            raise InputError(problem, place=str(folder), fix=fix)
        if not (pretrained or has_begun) and _names_weights(pipeline):
            if not Output(folder).owns(_CONFIG):
                problem = "--nopretrained was given, but this edited config names weights."
                fix = "Remove its fine_tune_checkpoint or pretrained_backbone, or the flag."
                raise InputError(problem, place=str(folder / _CONFIG), fix=fix)
            return pipelines.load(fit_again())
        if not mirror and _mirrors(pipeline):
            if has_begun or not Output(folder).owns(_CONFIG):
                problem = "--nomirror was given, but this config mirrors images."
                fix = "Remove its random_horizontal_flip, or name an empty folder."
                raise InputError(problem, place=str(folder / _CONFIG), fix=fix)
            return pipelines.load(fit_again())
        try:
            refreshing.refresh(pipeline, made, str(source), options, folder, progress, overwrite)
        except refreshing.NewClassesError:
            if has_begun or not Output(folder).owns(_CONFIG):
                raise
            logger.info("The data has new classes, so the config is fitted to it again.")
            return pipelines.load(fit_again())
    return pipeline


def _mirrors(pipeline: TrainEvalPipelineConfig) -> bool:
    steps = pipeline.train_config.data_augmentation_options
    return any(step.HasField("random_horizontal_flip") for step in steps)


def _names_weights(pipeline: TrainEvalPipelineConfig) -> bool:
    config = pipeline.train_config
    return bool(config.fine_tune_checkpoint) or config.HasField("pretrained_backbone")


def _options(
    images: files.PathLike | None,
    *,
    label_map: files.PathLike | None = None,
    format: str | None = None,
    upright: bool = False,
    skip_bad_images: bool = False,
) -> dict[str, Any]:
    """Those that are given, in a form that can be stored."""
    options = {
        "images": images and str(_local(images)),
        "label_map": label_map and str(_local(label_map)),
        "format": format,
        "upright": upright,
        "skip_bad_images": skip_bad_images,
    }
    return {name: value for name, value in options.items() if value}


def _new_origin(folder: Path, data: Path, model: str | None, overwrite: bool) -> origin.Origin:
    if not overwrite:
        raise InputError(
            "This file is missing or damaged, so nothing says which data the run is for.",
            place=str(folder / origin.NAME),
            fix="If it is for this data, add --overwrite, which writes its records again.",
        )
    return origin.Origin(str(data), choosing.stored_name(model), str(folder))


def _require_origin(
    made: origin.Origin | None, folder: Path, data: Path, model: str | None
) -> origin.Origin:
    """Raises unless the folder's config is for this data and this model."""
    config, fix = folder / _CONFIG, "Give that config in place of the data, or name another folder."
    if not made:
        problem = "This config is not known to be for this data, and would be overwritten."
        raise InputError(problem, place=str(config), fix=fix)
    # Data that is no longer there may have moved, with the run or without it.
    if os.path.exists(made.data) and not (data.exists() and data.samefile(made.data)):
        raise InputError(f"It is for other data: {made.data}.", place=str(config), fix=fix)
    if model and not choosing.is_same(model, made.model):
        raise InputError(f"It is for another model: {made.model}.", place=str(config), fix=fix)
    return made


def _require_same_start(
    made: origin.Origin, earlier: continuing.Earlier | None, has_begun: bool, folder: Path
) -> None:
    """A start that is no longer there may have moved. A run that has begun needs none."""
    if earlier:
        is_gone = bool(made.start) and has_begun and not files.exists(made.start)
        is_same = os.path.realpath(made.start) == os.path.realpath(earlier.address)
        if is_gone or (made.start and is_same):
            return
    elif has_begun or not made.start:
        return
    problem = f"It starts from {made.start or 'no model of yours'}, but this command does not."
    fix = "Repeat the command that began it, or name an empty folder."
    raise InputError(problem, place=str(folder), fix=fix)


def _levels_of(checkpoint: str, model: catalogue.Model) -> tuple[int, int] | None:
    """Those of the pyramid in the checkpoint's run, if that trained the same model."""
    if detectors.recognises(checkpoint):
        return None
    folder = os.path.dirname(finding.resolve(checkpoint, "train_config.fine_tune_checkpoint"))
    for run in (folder, os.path.dirname(folder)):  # The checkpoint may be in `best/`.
        if (used := RunFolder(run or ".").used_config()) and families.is_known(used.model):
            extractor = families.block(used.model).feature_extractor
            if extractor.type == model.recipe.get("extractor") and hasattr(extractor, "fpn"):
                return extractor.fpn.min_level, extractor.fpn.max_level
    return None


def _local(path: files.PathLike) -> Path:
    if files.is_url(path):
        fix = "Run `init` on a local copy, then point the config's paths at the bucket."
        raise InputError("This is not a local path.", place=os.fspath(path), fix=fix)
    return Path(os.path.abspath(files.native(path)))
