"""Puts an export into its folder, at no cost to a user's file or to another export."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from object_detection.config import files, text_files
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.export import folder
from object_detection.outputs import Output, released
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
    *,
    prefix: str,
    inputs: Iterable[files.PathLike] = (),
    overwrite: bool = False,
    for_converter: bool = False,
) -> Iterator[Path]:
    """Yields a folder to write the model `name` in. The config and the label maps are added.

    Enter it before any work. `prefix` is the checkpoint that is exported. An export
    `for_converter` has neither a config nor a checkpoint.
    """
    out = files.native(out)
    texts = folder.label_map_texts(pipeline, as_lines=for_converter or name != folder.SAVED_MODEL)
    if not for_converter:
        texts[folder.CONFIG] = text_files.to_text(pipeline)
    maps = (getattr(message, field) for message, field, _ in folder.label_map_fields(pipeline))
    read = [*inputs, *maps, *files.glob(prefix + ".*"), _state_file(prefix)]
    recognises = functools.partial(_is_from_release, out)
    output = Output(out, overwrite=overwrite, inputs=read, recognises=recognises, kind="export")

    _require_no_run(output, has_checkpoint=name == folder.SAVED_MODEL and not for_converter)
    others = _other_exports(output, name)
    _require_agreement(output, others, pipeline, texts)
    texts = {file: text for file, text in texts.items() if not _is_users_copy(output, file, text)}
    _retire_earlier(output, name, for_converter)
    output.claim(texts)
    if not others:
        output.retire(n for n in folder.LABEL_FILES if n not in texts and output.owns(n))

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
    patterns = [name, name + ".json"]
    if name == folder.SAVED_MODEL:
        patterns[:1] = (f"{name}/{pattern}" for pattern in _SAVED_MODEL_FILES)
        weights = [f"{folder.CHECKPOINT}/{pattern}" for pattern in _CHECKPOINT_FILES]
        if for_converter:
            output.retire(filter(output.owns, output.matching(*weights)))
        else:
            patterns += weights
        output.claim([f"{name}/saved_model.pb"])  # It refuses a file in the folder's place.
    output.retire(output.matching(*patterns))


def _require_no_run(output: Output, has_checkpoint: bool) -> None:
    inside = output.matching(f"{folder.CHECKPOINT}/*.index") if has_checkpoint else []
    if folder.is_run(output.folder):
        place = output.folder
    elif any(not name.endswith("/ckpt-0.index") for name in inside):
        place = output.path(folder.CHECKPOINT)
    else:
        return
    problem = "This folder holds a run's checkpoints, whose list the export would replace."
    raise InputError(problem, place=place, fix="Export to a folder of its own.")


def _other_exports(output: Output, name: str) -> list[str]:
    others = (other for other in folder.MODEL_NAMES.values() if other != name)
    return [other for other in others if output.owns(other + ".json") and output.matching(other)]


def _require_agreement(
    output: Output, others: list[str], pipeline: TrainEvalPipelineConfig, texts: dict[str, str]
) -> None:
    """Exports in one folder share its config and its label maps."""
    if not others:
        return
    fix = f"Export to a folder of its own, or delete {' and '.join(others)}."
    for file in texts.keys() & set(folder.LABEL_FILES):
        if output.owns(file) and files.read_text(output.path(file)) != texts[file]:
            problem = f"It holds {others[0]}, an export with another {file}."
            raise InputError(problem, place=output.folder, fix=fix)
    if files.exists(output.path(folder.CONFIG)) and folder.architecture(
        folder.read_pipeline(output.folder)
    ) != folder.architecture(pipeline):
        problem = f"It holds {others[0]}, an export with another config."
        raise InputError(problem, place=output.folder, fix=fix)


def _is_users_copy(output: Output, file: str, text: str) -> bool:
    """Whether a user's file says the same already, so that it can stay."""
    path = output.path(file)
    if not files.exists(path) or output.owns(file):
        return False
    with contextlib.suppress(InputError):
        if file == folder.CONFIG:
            return text_files.to_text(pipelines.load(path, findings=Findings())) == text
        return files.read_text(path) == text
    return False


def _state_file(prefix: str) -> str:
    return folder.join(os.path.dirname(prefix), "checkpoint")


def _is_from_release(out: str, path: str) -> bool:
    """Such an export is known by its description, or by `labelmap.txt` beside a SavedModel."""
    name = Path(os.path.relpath(path, out)).as_posix()
    if model := _model_of(name):
        witnesses = _witnesses(out, [model])
        return any(released.were_written_together(path, witness) for witness in witnesses)
    models = folder.MODEL_NAMES.values()
    if not any(released.were_written_together(path, w) for w in _witnesses(out, models)):
        return False
    return name != folder.CONFIG or _is_as_we_spell_it(path)


def _is_as_we_spell_it(config: str) -> bool:
    with contextlib.suppress(InputError):
        body = text_files.to_text(pipelines.load(config, findings=Findings())).partition("\n")[2]
        header, _, found = files.read_text(config).partition("\n")
        return header.startswith("# Written by object-detection") and found == body
    return False


def _model_of(name: str) -> str | None:
    model = re.sub(r"/.*|\.json$", "", name)
    model = folder.SAVED_MODEL if model == folder.CHECKPOINT else model
    return model if model in folder.MODEL_NAMES.values() else None


def _witnesses(out: str, models: Iterable[str]) -> Iterator[str]:
    for model in models:
        path = folder.join(out, model)
        with contextlib.suppress(InputError, ValueError):
            if released.is_unlisted(out, model + ".json"):
                if {"format", "step", "input"} <= folder.read_description(path).keys():
                    yield path + ".json"
            elif model == folder.SAVED_MODEL and _is_for_converter(out):
                yield folder.join(out, folder.LINES)


def _is_for_converter(out: str) -> bool:
    if not released.is_unlisted(out, folder.LINES):
        return False
    reader = {"label_map_path": folder.join(out, folder.LABEL_MAP)}
    label_map = folder.label_map_of(TrainEvalPipelineConfig(train_input_reader=reader))
    text = files.read_text(folder.join(out, folder.LINES))
    graph = f"{folder.SAVED_MODEL}/saved_model.pb"
    return (
        text == folder.class_lines(label_map, text.count("\n"))
        and released.is_unlisted(out, graph)
        and released.were_written_together(*(folder.join(out, n) for n in (graph, folder.LINES)))
    )
