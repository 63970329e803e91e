"""Puts an export into its folder, without harm to a user's file or to another export."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from object_detection.config import export_formats, families
from object_detection.config import pipeline as pipelines
from object_detection.config.text import text_files
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.inference import export_folder
from object_detection.inference.export_folder import CHECKPOINT, CONFIG, LINES, SAVED_MODEL, join
from object_detection.outputs import Output, format_v1
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_SAVED_MODEL_FILES = (
    "saved_model.pb*",
    "fingerprint.pb",
    "keras_metadata.pb",
    "variables/variables.*",
)
_CHECKPOINT_FILES = ("checkpoint", "ckpt-0.*")


@contextlib.contextmanager
def writing(
    out: files.PathLike,
    pipeline: TrainEvalPipelineConfig,
    name: str,
    prefix: str,
    inputs: Iterable[files.PathLike] = (),
    overwrite: bool = False,
    *,
    for_converter: bool = False,
) -> Iterator[Path]:
    """Yields a folder to write the model `name` in. The config and the label maps are added.

    Enter it before any work. `prefix` is the checkpoint that is exported. An export
    `for_converter` has neither a config nor a checkpoint.
    """
    out = files.native(out)
    texts = export_folder.label_map_texts(pipeline, as_lines=for_converter or name != SAVED_MODEL)
    if not for_converter:
        texts[CONFIG] = text_files.to_text(pipeline)
    maps = export_folder.label_map_paths(pipeline).values()
    read = [*inputs, *maps, *files.glob(prefix + ".*"), join(os.path.dirname(prefix), CHECKPOINT)]
    recognises = functools.partial(_is_from_release, out)
    output = Output(out, overwrite=overwrite, inputs=read, recognises=recognises, kind="export")

    _require_no_run(output, has_checkpoint=name == SAVED_MODEL and not for_converter)
    others = _other_exports(output, name)
    _require_agreement(output, others, pipeline, texts)
    texts = {file: text for file, text in texts.items() if not _is_users_copy(output, file, text)}
    _retire_earlier(output, name, for_converter)
    output.claim(texts)
    if not others:
        output.retire(n for n in export_folder.LABEL_FILES if n not in texts and output.owns(n))

    # TensorFlow takes a `[` in the path of a model that it reads for the start of a pattern.
    with (
        output.staging() as draft,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as aside,
    ):
        yield Path(aside)
        for path in sorted(Path(aside).rglob("*")):
            target = draft / path.relative_to(aside)
            if path.is_dir():
                target.mkdir()
            else:
                shutil.move(path, target)
        for file, text in texts.items():
            files.write_text(draft / file, text)


def _retire_earlier(output: Output, name: str, for_converter: bool) -> None:
    companions = export_formats.companions_of(name)
    output.claim(companion for companion in companions if "*" not in companion)
    output.retire(filter(output.owns, output.matching(*companions)))
    patterns = [name, name + ".json"]
    if name == SAVED_MODEL:
        patterns[:1] = (f"{name}/{pattern}" for pattern in _SAVED_MODEL_FILES)
        weights = [f"{CHECKPOINT}/{pattern}" for pattern in _CHECKPOINT_FILES]
        if for_converter:
            output.retire(filter(output.owns, output.matching(*weights)))
        else:
            patterns += weights
        output.claim([f"{name}/saved_model.pb"])  # It refuses a file in the folder's place.
    output.retire(output.matching(*patterns))


def _require_no_run(output: Output, has_checkpoint: bool) -> None:
    inside = output.matching(f"{CHECKPOINT}/*.index") if has_checkpoint else []
    if export_folder.is_run(output.folder):
        place = output.folder
    elif any(not name.endswith("/ckpt-0.index") for name in inside):
        place = output.path(CHECKPOINT)
    else:
        return
    problem = "This folder holds a run's checkpoints, whose list the export would replace."
    raise InputError(problem, place=place, fix="Export to a folder of its own.")


def _other_exports(output: Output, name: str) -> list[str]:
    others = (other for other in export_formats.FILES if other != name)
    return [other for other in others if output.owns(other + ".json") and output.matching(other)]


def _require_agreement(
    output: Output, others: list[str], pipeline: TrainEvalPipelineConfig, texts: dict[str, str]
) -> None:
    """Exports in one folder share its config and its label maps."""
    if not others:
        return
    fix = f"Export to a folder of its own, or delete {' and '.join(others)}."
    for file in texts.keys() & set(export_folder.LABEL_FILES):
        if output.owns(file) and files.read_text(output.path(file)) != texts[file]:
            problem = f"It holds {others[0]}, an export with another {file}."
            raise InputError(problem, place=output.folder, fix=fix)
    held = files.exists(output.path(CONFIG)) and export_folder.read_pipeline(output.folder)
    if held and _architecture(held) != _architecture(pipeline):
        problem = f"It holds {others[0]}, an export with another config."
        raise InputError(problem, place=output.folder, fix=fix)


def _architecture(pipeline: TrainEvalPipelineConfig) -> DetectionModel:
    """The model block, without what may differ between exports of one model."""
    model = TrainEvalPipelineConfig(model=pipeline.model).model
    families.set_max_detections(model, 1)
    families.set_keypoint_map_path(model, "")
    return model


def _is_users_copy(output: Output, file: str, text: str) -> bool:
    """Whether a user's file says the same already, so that it can stay."""
    path = output.path(file)
    if not files.exists(path) or output.owns(file):
        return False
    with contextlib.suppress(InputError):
        if file == CONFIG:
            return text_files.to_text(pipelines.load(path, findings=Findings())) == text
        return files.read_text(path) == text
    return False


def _is_from_release(out: str, path: str) -> bool:
    """Such an export is known by its description, or by `labelmap.txt` beside a SavedModel."""
    name = Path(os.path.relpath(path, out)).as_posix()
    if model := _model_of(name):
        markers = _release_markers(out, [model])
        return any(format_v1.were_written_together(path, marker) for marker in markers)
    if name not in (CONFIG, *export_folder.LABEL_FILES):
        return False
    markers = _release_markers(out, export_formats.FILES)
    if not any(format_v1.were_written_together(path, marker) for marker in markers):
        return False
    return name != CONFIG or _is_written_by_us(path)


def _is_written_by_us(config: str) -> bool:
    with contextlib.suppress(InputError):
        body = text_files.to_text(pipelines.load(config, findings=Findings())).partition("\n")[2]
        header, _, found = files.read_text(config).partition("\n")
        return header.startswith("# Written by object-detection") and found == body
    return False


def _model_of(name: str) -> str | None:
    model = re.sub(r"/.*|\.json$", "", name)
    model = SAVED_MODEL if model == CHECKPOINT else model
    return model if model in export_formats.FILES else None


def _release_markers(out: str, models: Iterable[str]) -> Iterator[str]:
    """The files that show that the release wrote one of `models` into `out`."""
    for model in models:
        path = join(out, model)
        with contextlib.suppress(InputError, ValueError):
            if format_v1.is_unlisted(out, model + ".json"):
                if {"format", "step", "input"} <= export_folder.read_description(path).keys():
                    yield path + ".json"
            elif model == SAVED_MODEL and _is_for_converter(out):
                yield join(out, LINES)


def _is_for_converter(out: str) -> bool:
    if not format_v1.is_unlisted(out, LINES):
        return False
    reader = {"label_map_path": join(out, export_folder.LABEL_MAP)}
    label_map = export_folder.label_map_of(TrainEvalPipelineConfig(train_input_reader=reader))
    lines = join(out, LINES)
    text = files.read_text(lines)
    graph = f"{SAVED_MODEL}/saved_model.pb"
    return (
        text == export_folder.class_lines(label_map, text.count("\n"))
        and format_v1.is_unlisted(out, graph)
        and format_v1.were_written_together(join(out, graph), lines)
    )
