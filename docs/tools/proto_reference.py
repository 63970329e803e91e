"""The config reference, from the .proto files and their comments."""

from __future__ import annotations

import html
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import descriptor_pb2
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor

from object_detection.config import limits, schema
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.string_int_label_map_pb2 import StringIntLabelMap

SOURCES = Path(__file__).resolve().parents[2] / "protos"

Described = Descriptor | EnumDescriptor

_PIPELINE = TrainEvalPipelineConfig()
_CHAPTERS = {
    "The model": _PIPELINE.model,
    "Training": _PIPELINE.train_config,
    "Readers": _PIPELINE.train_input_reader,
    "Evaluation": _PIPELINE.eval_config,
    "Label maps": StringIntLabelMap(),
    "TensorFlow 1": _PIPELINE.graph_rewriter,
}
# The lists of a descriptor that hold named things.
_CHILDREN = ("message_type", "nested_type", "enum_type", "field", "value")


def fields() -> str:
    """A section for each message and enum that a config or a label map can hold."""
    comments = read_comments()
    seen: set[Described] = set()
    parts = ["## Top level\n", _section(TrainEvalPipelineConfig.DESCRIPTOR, comments)]
    for title, root in _CHAPTERS.items():
        parts.append(f"## {title}\n")
        parts += [_section(described, comments) for described in _walk(root.DESCRIPTOR, seen)]
    return "\n".join(parts)


def read_comments() -> dict[str, str]:
    """By `Message`, `Message.field`, `Enum` and `Enum.VALUE`. Generated modules lack them."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "descriptors")
        program = "import generate, sys; generate.compile_sources(*sys.argv[1:])"
        flags = [f"--descriptor_set_out={path}", "--include_source_info"]
        # In a process of its own: protoc and TensorFlow each link their own protobuf.
        subprocess.run([sys.executable, "-B", "-c", program, *flags], cwd=SOURCES, check=True)
        sources = descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file
    return dict(entry for source in sources for entry in _comments_in(source))


def _comments_in(source: descriptor_pb2.FileDescriptorProto) -> Iterator[tuple[str, str]]:
    for place in source.source_code_info.location:
        if not (comment := place.leading_comments + place.trailing_comments):
            continue
        # A path is pairs of the number of a list, and a position in it.
        item, names = source, []
        for number, index in zip(place.path[::2], place.path[1::2], strict=False):
            children = item.DESCRIPTOR.fields_by_number[number].name
            if children not in _CHILDREN:
                break
            item = getattr(item, children)[index]
            names.append(item.name)
        else:
            yield ".".join(names), comment


def _walk(described: Described, seen: set[Described]) -> Iterator[Described]:
    """Depth first, so that a block's parts follow it."""
    if described in seen:
        return
    seen.add(described)
    yield described
    for field in getattr(described, "fields", ()):
        if (inner := field.message_type or field.enum_type) and not schema.is_map(field):
            yield from _walk(inner, seen)


def _section(described: Described, comments: dict[str, str]) -> str:
    name = schema.key_of(described)
    text = f"### {name}\n\n{_html(comments.get(name, ''))}\n\n"
    if isinstance(described, EnumDescriptor):
        heading = "| Value | Meaning |\n|---|---|\n"
        rows = [
            f"| `{value.name}` | {_html(comments.get(f'{name}.{value.name}', ''))} |\n"
            for value in described.values
        ]
    else:
        heading = "| Field | Meaning |\n|---|---|\n"
        rows = [
            f"| `{field.name}`<br>{_type(field)} | {_meaning(field, comments)} |\n"
            for field in described.fields
        ]
    return text + heading + "".join(rows) if rows else text


def _type(field: FieldDescriptor) -> str:
    if schema.is_map(field):
        return "map of " + " to ".join(map(_type, field.message_type.fields))
    if inner := field.message_type or field.enum_type:
        kind = f"[{inner.name}](#{schema.key_of(inner).replace('.', '').lower()})"
    else:
        kind = descriptor_pb2.FieldDescriptorProto.Type.Name(field.type)[len("TYPE_") :].lower()
    if schema.is_repeated(field):
        return f"list of {kind}"
    return f"{kind} = {_default(field)}" if field.has_default_value else kind


def _default(field: FieldDescriptor) -> str:
    value = field.default_value
    if field.enum_type:
        return f"`{field.enum_type.values_by_number[value].name}`"
    if isinstance(value, str):
        return f'`"{value}"`'
    return f"{value:.6g}" if isinstance(value, float) else str(value).lower()


def _meaning(field: FieldDescriptor, comments: dict[str, str]) -> str:
    """A field without a comment gets the first sentence of its message's."""
    comment = comments.get(schema.key_of(field), "")
    if not comment and field.message_type and not schema.is_map(field):
        about = " ".join(comments.get(schema.key_of(field.message_type), "").split())
        comment = re.split(r"(?<=\.) ", about)[0]
    notes = []
    if field.containing_oneof and len(field.containing_oneof.fields) > 1:
        notes.append(f"One choice of `{field.containing_oneof.name}`.")
    if largest := limits.largest_value(field):
        notes.append(f"At most {largest:,}.")
    if longest := limits.longest_list(field):
        notes.append(f"At most {longest:,} entries.")
    return _html(comment + "\n\n" + " ".join(notes))


def _html(comment: str) -> str:
    """A comment's paragraphs and lists on one line, which a table's cell needs."""
    blocks = []
    for paragraph in filter(str.strip, re.split(r"\n\s*\n", comment)):
        first, *items = (_inline(part) for part in re.split(r"(?m)^ - ", paragraph))
        blocks.append(f"<p>{first}</p>" if first else "")
        blocks.append(f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>" if items else "")
    return "".join(blocks)


def _inline(text: str) -> str:
    text = html.escape(" ".join(text.split()), quote=False)
    text = re.sub(r"[*|\[_]", lambda sign: f"&#{ord(sign[0])};", text)  # They are not Markdown.
    return re.sub(r"`(.+?)`", r"<code>\1</code>", text)
