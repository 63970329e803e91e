"""The parts of the manual that come from the code. Each public function returns Markdown."""

from __future__ import annotations

import argparse
import importlib
import inspect
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from unittest import mock

import proto_reference

from object_detection.checkpoints.darknet import weights
from object_detection.checkpoints.pretrained import archives
from object_detection.cli import main
from object_detection.config import catalogue, families, label_map, pipeline, published, support
from object_detection.config import limits as config_limits
from object_detection.config.backbones import BACKBONES
from object_detection.config.text import text_parser, tokens
from object_detection.core.not_offered import ADVICE
from object_detection.data.annotations import limits as data_limits
from object_detection.data.records import tfrecord

_SCRIPTS = (
    "model_main_tf2",
    "exporter_main_v2",
    "export_tflite_graph_tf2",
    "dataset_tools.create_coco_tf_record",
)

fields = proto_reference.fields


def commands() -> str:
    parsers = argparse.ArgumentParser(prog="object-detection").add_subparsers()
    for name in main.COMMANDS:
        main.add_command(parsers, name)
    with mock.patch.dict(os.environ, COLUMNS="100", NO_COLOR="1"):
        helps = {name: parser.format_help() for name, parser in parsers.choices.items()}
    helps |= {script: _script_help(script) for script in _SCRIPTS}
    return "\n".join(f"## {name}\n\n{code_block(text)}" for name, text in helps.items())


def _script_help(script: str) -> str:
    """In a process of its own, as the scripts define flags of the same names."""
    command = [sys.executable, "-m", f"object_detection.{script}", "--help"]
    done = subprocess.run(command, capture_output=True, text=True)
    description, found, flags = done.stdout.partition("flags:\n")
    if not found:
        raise RuntimeError(f"{script} printed no help:\n{done.stderr}")
    # The first line is the script's path on this machine.
    return description + "\n" + flags.strip().partition("\n")[2].partition("Try --helpfull")[0]


def models() -> str:
    def score(weights: published.Weights | None) -> str:
        has_one = weights and weights.coco_map and weights.source
        return f"[{weights.coco_map:.1f}]({weights.source.url})" if has_one else ""

    rows = [
        (
            f"`{model.name}`",
            f"`{model.family}`",
            f"{(model.parameters or 0) / 1e6:.1f} M",
            ", ".join(model.predicts),
            score(model.weights),
        )
        for model in catalogue.models()
    ]
    return _table(("Name", "Family", "Parameters", "Predicts", "Published COCO mAP"), rows)


def backbones() -> str:
    rows = [
        (f"`{name}`", f"`{row.pretrained.hub_model}`" if row.pretrained else "")
        for name, row in BACKBONES.items()
    ]
    aliases = [
        (f"`{name}`", _names(kind for kind in family.extractors if kind not in BACKBONES))
        for name, family in families.FAMILIES.items()
    ]
    tables = _table(("Backbone", "Published weights"), rows), _table(("Family", "Aliases"), aliases)
    return "\n".join(tables)


def unsupported() -> str:
    rows = [(f"`{name}` ({title})", near) for name, (title, near) in support.NOT_BUILT.items()]
    rows += [(f"`{name}` (TF1)", f"`{near}`") for name, near in support.TF1_EXTRACTORS.items()]
    return _table(("Choice", "The nearest supported one"), rows)


def not_offered() -> str:
    rows = [(_names(patterns.split()), advice) for patterns, advice in ADVICE.items()]
    return _table(("Under `object_detection`", "Instead"), rows)


def limits() -> str:
    sizes = {
        "A config": pipeline.MAX_BYTES,
        "A label map": label_map.MAX_BYTES,
        "A record": tfrecord.MAX_RECORD_BYTES,
        "Darknet weights": weights.MAX_BYTES,
        "A model's archive, packed or unpacked": archives.MAX_BYTES,
        "A COCO or CSV file, whose text is held in memory": data_limits.MAX_TABLE_BYTES,
        "A list of images": data_limits.MAX_LIST_BYTES,
        "The XML or YOLO file of one image": data_limits.MAX_SIDECAR_BYTES,
        "`data.yaml`, with its aliases written out": data_limits.MAX_DESCRIPTION_BYTES,
    }
    counts = {
        "Classes": config_limits.MAX_CLASSES,
        "Keypoints of an object": data_limits.MAX_KEYPOINTS,
        "Objects in an image": data_limits.MAX_OBJECTS,
        "Pixels in an image": data_limits.MAX_PIXELS,
        "Pixels in all masks of an image": data_limits.MAX_MASK_PIXELS_PER_IMAGE,
        "Pixels around an object": data_limits.MAX_OUTLINE,
        "Letters in a class name": data_limits.MAX_NAME_LENGTH,
        "Letters in a path": data_limits.MAX_PATH_LENGTH,
        "Images of one name that no folder name tells apart": data_limits.MAX_NAMESAKES,
        "Ways through links to one folder": data_limits.MAX_LINKS,
        "Files in a model's archive": archives.MAX_FILES,
        "Keys and values in a YAML file": data_limits.MAX_YAML_VALUES,
        "Levels of nesting in XML, JSON and YAML": data_limits.MAX_NESTING,
        "Levels of nesting in a config": text_parser.MAX_DEPTH,
        "Entries of one list in a config or label map": text_parser.MAX_ENTRIES,
        "Letters in one quoted value there": tokens.MAX_STRING_LENGTH,
    }
    files = [(what, f"{size / 2**20:,.0f} MiB") for what, size in sizes.items()]
    numbers = [(what, f"{count:,}") for what, count in counts.items()]
    return _table(("File", "At most"), files) + "\n" + _table(("Count", "At most"), numbers)


def docstrings(module_name: str, *names: str) -> str:
    """Of the given functions and classes of a module, or else of its `__all__`."""
    module = importlib.import_module(f"object_detection.{module_name}")
    parts = []
    for name in names or module.__all__:
        value = getattr(module, name)
        if inspect.isfunction(value):
            parts.append(_docstring(name, value))
        elif inspect.isclass(value):
            members = {key: member for key, member in vars(value).items() if key[0] != "_"}
            parts.append(_docstring(name, value))
            parts += [
                _docstring(f"{name}.{key}", member)
                for key, member in members.items()
                if inspect.isfunction(member) or hasattr(member, "func")
            ]
        else:
            parts.append(f"### `{name}`\n\n{code_block(repr(value))}")
    return "\n".join(parts)


def _docstring(name: str, value: object) -> str:
    if inspect.isfunction(value):
        parameters = inspect.signature(value).parameters.values()
        plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        name += str(inspect.Signature(plain))
    return f"### `{name}`\n\n{code_block(inspect.getdoc(value) or '')}"


def code_block(text: str) -> str:
    return f"````\n{text.rstrip()}\n````\n"  # Four, as the text may hold a fence of three.


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))
