"""Writes an export, runs it against its checkpoint, and only then lets it into the folder."""

from __future__ import annotations

import dataclasses
import pkgutil
import statistics
import tempfile
import time
from collections.abc import Sequence

from object_detection.compat.adapters import detector_of
from object_detection.config import export_formats, families, overrides
from object_detection.config.export_formats import Format
from object_detection.core import files
from object_detection.core.errors import InputError, RunError
from object_detection.core.log import Progress, logger
from object_detection.engine.evaluation import datasets
from object_detection.engine.evaluation.evaluator import RuntimeEvaluator
from object_detection.exporting.agreement import Agreement, share
from object_detection.exporting.job import Job, Written
from object_detection.exporting.sample_images import SampleImages
from object_detection.exporting.writing import writing
from object_detection.inference import export_folder, runtimes, trained
from object_detection.inference.detecting import Loaded
from object_detection.inference.export_folder import Description

_LARGE_DROP = 0.05  # In mAP.


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of the command."""

    model: str
    out: str
    format: str = "saved_model"
    checkpoint: str | None = None
    data: datasets.Data | None = None
    input_type: str | None = None
    max_detections: int | None = None
    suppression: bool = True
    assignments: Sequence[str] = ()
    overwrite: bool = False


@dataclasses.dataclass(frozen=True)
class Exported:
    path: str
    bytes: int
    description: Description


def export(request: Request, progress: Progress) -> Exported:
    row = export_formats.named(request.format, request.suppression)
    if request.input_type and row != export_formats.SAVED_MODEL:
        raise InputError("It is for SavedModels.", place="--input_type", fix="Leave it out.")
    source = trained.find(request.model, request.checkpoint)
    pipeline, prefix, name = source.pipeline, source.prefix, row.file
    for assignment in request.assignments:
        overrides.set_field(pipeline, assignment)
    if request.max_detections is not None:
        families.set_max_detections(pipeline.model, request.max_detections)
    if row.in_float and (obstacle := families.capabilities(pipeline.model).int8_obstacle):
        problem = f"For this model, int8 is too coarse to hold {obstacle}."
        raise InputError(problem, place="--format", fix=f"Use --format {row.in_float}.")
    inside = (export_folder.CONFIG, f"run/{export_folder.CONFIG}")
    configs = [request.model, *(export_folder.join(files.native(request.model), n) for n in inside)]
    with (
        writing(request.out, pipeline, name, prefix, configs, request.overwrite) as draft,
        tempfile.TemporaryDirectory() as scratch,
    ):
        samples, path = SampleImages(pipeline, request.data, scratch), draft / name
        logger.info("Exporting %s as %s.", prefix, request.format)
        model, step = source.restore()
        job = Job(model, pipeline, path, samples, request.input_type or "image_tensor")
        written: Written = pkgutil.resolve_name(f"{__package__}.{row.writer}")(job)
        description: Description = {"format": row.name, "step": step, **written.description}
        if (threshold := trained.threshold_of(prefix, step)) is not None:
            nms = families.capabilities(pipeline.model).suppression
            description["threshold"] = max(threshold, round(nms.score_threshold, 6) if nms else 0)
        if source.origin:
            description["pretrained"] = source.origin._asdict()
        export_folder.write_description(path, description)

        try:
            exported = Loaded(pipeline, runtimes.of_export(str(path), pipeline), step)
        except InputError as error:
            raise RunError(f"{error.problem}\n  Nothing was written.") from None
        reference = exported._replace(run=trained.runtime(written.detector))
        description |= _compare(reference, exported, samples, row, progress)
        if row.in_float:
            as_trained = exported._replace(run=trained.runtime(detector_of(model)))
            description |= _cost_of_quantizing(as_trained, exported, samples, row, progress)

        export_folder.write_description(path, description)
        beside = (file for pattern in row.companions for file in draft.glob(pattern))
        size = sum(f.stat().st_size for f in [path, *path.rglob("*"), *beside] if f.is_file())
    return Exported(export_folder.join(files.native(request.out), name), size, description)


def _compare(
    checkpoint: Loaded, export: Loaded, samples: SampleImages, row: Format, progress: Progress
) -> Description:
    """Raises if the two disagree."""
    result = Agreement(row.tolerance)
    images, kind = samples.to_compare_on()
    seconds = []
    with progress("Images compared", len(images)) as advance:
        for image in images:
            started = time.perf_counter()
            found = export.run(image)
            seconds.append(time.perf_counter() - started)
            result.add(checkpoint.run(image), found)
            advance()
    if families.capabilities(export.pipeline.model).predicts_masks and found.masks is None:
        logger.warning(
            "This format holds no masks. SavedModel, OpenVINO and ONNX with suppression do."
        )
    hits, reverse = result.in_export, result.in_checkpoint
    compared_on = f"{len(images)} {kind} images"
    if not result.holds:
        fix = f"Train for longer, or use --format {row.in_float}." if row.in_float else None
        raise RunError(
            f"The export disagrees with its checkpoint on {compared_on}: it finds {sum(hits)} "
            f"of the checkpoint's {len(hits)} detections, and the checkpoint {sum(reverse)} "
            f"of its {len(reverse)}, where {row.tolerance.least_agreement:.0%} are needed. "
            f"Nothing was written.\n  Fix: {fix or 'Use another format.'}"
        )
    if not hits:
        logger.warning("Neither the checkpoint nor the export finds anything, so little is proved.")
    return {
        "agreement": share(hits),
        "compared_on": compared_on,
        "compared_detections": len(hits),
        "latency_ms": round(1000 * statistics.median(seconds[1:] or seconds), 2),
    }


def _cost_of_quantizing(
    checkpoint: Loaded, export: Loaded, samples: SampleImages, row: Format, progress: Progress
) -> Description:
    before = mean_ap(checkpoint, samples, "float", progress)
    after = mean_ap(export, samples, "int8", progress)
    if before is None or after is None:
        logger.warning("With no evaluation data, int8's loss of mAP is unknown. --data names some.")
        return {}
    if before - after > _LARGE_DROP:
        logger.warning(
            "int8 costs much accuracy: mAP falls from %.3f to %.3f. --format %s keeps it.",
            before,
            after,
            row.in_float,
        )
    return {"float_map": before, "int8_map": after}


def mean_ap(model: Loaded, samples: SampleImages, title: str, progress: Progress) -> float | None:
    """None without evaluation data."""
    reader, count = samples.to_score_on()
    if reader is None:
        return None
    evaluator = RuntimeEvaluator(model.tiled(), model.pipeline, reader)
    with progress(f"Images scored in {title}", count) as advance:
        return evaluator.evaluate(lambda *_: advance()).sets[0].headline
