"""Writes an export, runs it against its checkpoint, and only then lets it into the folder."""

from __future__ import annotations

import dataclasses
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from object_detection.compat.adapters import detector_of
from object_detection.config import files, overrides
from object_detection.core.errors import InputError, RunError
from object_detection.core.log import logger
from object_detection.data.annotations.sources import Options
from object_detection.data.pixel_range import PixelRange
from object_detection.engine import evaluation_data
from object_detection.engine.run_evaluation import Progress
from object_detection.export import agreement, examples, folder, formats, runtimes, trained
from object_detection.export.loading import Loaded
from object_detection.export.sample_images import SampleImages
from object_detection.export.writing import writing

_LARGE_DROP = 0.05  # In mAP.


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of the command."""

    model: str
    out: str
    format: str = "saved_model"
    checkpoint: str | None = None
    data: str | None = None
    input_type: str | None = None
    max_detections: int | None = None
    suppression: bool = True
    assignments: Sequence[str] = ()
    split: str | None = None
    reading: Options = dataclasses.field(default_factory=Options)
    overwrite: bool = False


@dataclasses.dataclass(frozen=True)
class Exported:
    path: str
    bytes: int
    description: dict[str, Any]  # What the export's own JSON file holds.


def export(request: Request, progress: Progress) -> Exported:
    kind = _kind(request)
    source = trained.find(request.model, request.checkpoint)
    pipeline, name = source.pipeline, folder.MODEL_NAMES[kind]
    for assignment in request.assignments:
        overrides.set_field(pipeline, assignment)
    if request.max_detections is not None:
        folder.set_max_detections(pipeline, request.max_detections)
    data = evaluation_data.of_flags(request.data, request.split, request.reading)
    inside = (folder.CONFIG, f"run/{folder.CONFIG}")
    configs = [request.model, *(folder.join(files.native(request.model), n) for n in inside)]
    with (
        writing(
            request.out,
            pipeline,
            name,
            prefix=source.prefix,
            inputs=configs,
            overwrite=request.overwrite,
        ) as draft,
        tempfile.TemporaryDirectory() as scratch,
    ):
        samples, path = SampleImages(pipeline, data, scratch), draft / name
        logger.info("Exporting %s as %s.", source.prefix, request.format)
        model, step = source.restore()
        job = formats.Job(
            model,
            path,
            samples,
            request.input_type or "image_tensor",
            PixelRange.of_model(pipeline.model),
        )
        written = formats.WRITERS[kind](job)
        description = {"format": request.format, "step": step, **written.description}
        folder.write_description(path, description)

        try:
            exported = Loaded(pipeline, runtimes.of_export(str(path), pipeline), step)
        except InputError as error:
            raise RunError(f"{error.problem}\n  Nothing was written.") from None
        reference = exported._replace(run=runtimes.of_detector(written.detector))
        is_int8 = kind == "tflite_int8"
        description |= _compare(reference, exported, samples, is_int8, progress)
        if is_int8:
            as_trained = exported._replace(run=runtimes.of_detector(detector_of(model)))
            description |= _cost_of_int8(as_trained, exported, samples, progress)

        folder.write_description(path, description)
        size = _size(path)
    return Exported(folder.join(files.native(request.out), name), size, description)


def _kind(request: Request) -> str:
    if request.input_type and request.format != "saved_model":
        raise InputError("It is for SavedModels.", place="--input_type", fix="Leave it out.")
    if request.suppression:
        return request.format
    if request.format != "onnx":
        raise InputError("It is for ONNX.", place="--nosuppression", fix="Add --format onnx.")
    return "onnx_without_suppression"


def _compare(
    checkpoint: Loaded, export: Loaded, samples: SampleImages, is_int8: bool, progress: Progress
) -> dict[str, Any]:
    """Raises if the two disagree."""
    result = agreement.Agreement(agreement.INT8 if is_int8 else agreement.FLOAT)
    images, kind = samples.to_compare_on()
    seconds = []
    with progress("Images compared", len(images)) as advance:
        for image in images:
            started = time.perf_counter()
            found = export.run(image)
            seconds.append(time.perf_counter() - started)
            result.add(checkpoint.run(image), found)
            advance()
    compared_on = f"{len(images)} {kind} images"
    if not result.holds:
        kept, founded = result.kept, result.founded
        raise RunError(
            f"The export disagrees with its checkpoint on {compared_on}: it finds {kept.found} of "
            f"the checkpoint's {kept.sought} detections, and the checkpoint {founded.found} of its "
            f"{founded.sought}, where {result.tolerance.least_agreement:.0%} are needed. Nothing "
            "was written.\n  Fix: "
            + ("Train for longer, or use --format tflite." if is_int8 else "Use another format.")
        )
    if not result.kept.sought:
        logger.warning("Neither the checkpoint nor the export finds anything, so little is proved.")
    return {
        "agreement": result.kept.value,
        "compared_on": compared_on,
        "compared_detections": result.kept.sought,
        "latency_ms": round(1000 * statistics.median(seconds[1:] or seconds), 2),
    }


def _cost_of_int8(
    checkpoint: Loaded, export: Loaded, samples: SampleImages, progress: Progress
) -> dict[str, float]:
    reader, count = samples.to_score_on()
    if reader is None:
        logger.warning("With no evaluation data, int8's loss of mAP is unknown. --data names some.")
        return {}
    figures = {}
    for name, model in ("float", checkpoint), ("int8", export):
        with progress(f"Images scored in {name}", count) as advance:
            evaluation = examples.score(model.tiled(), model.pipeline, reader, lambda _: advance())
        figures[f"{name}_map"] = evaluation.sets[0].headline
    if figures["float_map"] - figures["int8_map"] > _LARGE_DROP:
        logger.warning(
            "int8 costs much accuracy: mAP falls from %.3f to %.3f. --format tflite keeps it.",
            *figures.values(),
        )
    return figures


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
