import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from object_detection.config import families, schema, support, without_effect
from object_detection.protos.model_pb2 import DetectionModel

SOURCES = Path(__file__).parents[2] / "protos"
MODULES = {
    source.stem: importlib.import_module(f"object_detection.protos.{source.stem}_pb2")
    for source in sorted(SOURCES.glob("*.proto"))
}


def messages(descriptors):
    for descriptor in descriptors:
        yield descriptor
        yield from messages(descriptor.nested_types)


MESSAGES = [
    message
    for module in MODULES.values()
    for message in messages(module.DESCRIPTOR.message_types_by_name.values())
]
FIELDS = [field for message in MESSAGES for field in message.fields]


def current_numbers():
    """One line for each field and enum value, as in released_fields.txt."""
    enums = [enum for message in MESSAGES for enum in message.enum_types]
    enums += [e for m in MODULES.values() for e in m.DESCRIPTOR.enum_types_by_name.values()]
    lines = {f"{schema.key_of(e)}.{v.name} = {v.number}" for e in enums for v in e.values}
    for field in FIELDS:
        named_type = field.message_type or field.enum_type
        kind = descriptor_pb2.FieldDescriptorProto.Type.Name(field.type)[len("TYPE_") :].lower()
        kind = named_type.name if named_type else kind
        repeated = "repeated " if schema.is_repeated(field) else ""
        lines.add(f"{schema.key_of(field)} = {field.number} {repeated}{kind}")
    return lines


def without_json_names(file_descriptor):
    """protoc adds these to a descriptor set, but not to a generated module."""
    pending = list(file_descriptor.message_type)
    while pending:
        message = pending.pop()
        pending += message.nested_type
        for field in message.field:
            field.ClearField("json_name")
    return file_descriptor


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    path = tmp_path_factory.mktemp("protos") / "descriptors"
    program = "import generate, sys; generate.compile_sources(*sys.argv[1:])"
    flags = [f"--descriptor_set_out={path}", "--include_source_info"]
    # In a process of its own: protoc and TensorFlow each link their own protobuf.
    subprocess.run([sys.executable, "-B", "-c", program, *flags], cwd=SOURCES, check=True)
    return descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file


def test_the_generated_modules_are_fresh(compiled):
    generated = Path(MODULES["pipeline"].__file__).parent.glob("*_pb2.py")
    assert {path.stem.removesuffix("_pb2") for path in generated} == set(MODULES)
    for source in compiled:
        expected = descriptor_pb2.FileDescriptorProto()
        expected.CopyFrom(source)
        expected.ClearField("source_code_info")
        serialized = MODULES[Path(source.name).stem].DESCRIPTOR.serialized_pb
        found = descriptor_pb2.FileDescriptorProto.FromString(serialized)
        assert found == without_json_names(expected), "Run protos/generate.py"


def test_every_message_has_a_comment(compiled):
    for source in compiled:
        places = source.source_code_info.location
        commented = {tuple(place.path) for place in places if place.leading_comments}
        for index, message in enumerate(source.message_type):
            assert (source.MESSAGE_TYPE_FIELD_NUMBER, index) in commented, message.name


def test_released_fields_keep_their_names_numbers_and_types():
    lines = (SOURCES / "released_fields.txt").read_text().splitlines()
    released = {line for line in lines if not line.startswith("#")}
    assert len(released) > 700
    assert released - current_numbers() == set()


def test_the_tables_of_fields_name_real_ones():
    keys = {*without_effect.NO_EFFECT, *without_effect.SILENT}
    for family in families.FAMILIES.values():
        keys |= set(family.without_effect(DetectionModel()))
    assert keys - {schema.key_of(field) for field in FIELDS} == set()
    choices = {name for name in support.NOT_BUILT if name.islower() and "_metrics" not in name}
    assert choices - {field.name for field in FIELDS} == set()
