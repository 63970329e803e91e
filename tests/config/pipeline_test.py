import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

import object_detection
from object_detection.config import catalogue, pipeline, schema
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

TEXT = catalogue.find("efficientdet_d0").config_text()
STRINGS = st.text() | st.text("\\ntu0137x\"'“”’#\n\t é猫")


def scalars(field):
    if field.enum_type:
        return st.sampled_from(sorted(field.enum_type.values_by_number))
    return {
        field.TYPE_STRING: STRINGS,
        field.TYPE_BOOL: st.booleans(),
        field.TYPE_FLOAT: st.floats(width=32, allow_nan=False),
        field.TYPE_DOUBLE: st.floats(allow_nan=False),
        field.TYPE_INT32: st.integers(-(2**31), 2**31 - 1),
    }.get(field.type, st.integers(0, 2**32 - 1))


def set_some_field(draw, message):
    """Walks down the schema at random, so that new fields are covered as they are added."""
    message.SetInParent()
    if not message.DESCRIPTOR.fields:
        return
    field = draw(st.sampled_from(list(message.DESCRIPTOR.fields)))
    value = getattr(message, field.name)
    if schema.is_map(field):
        key_field, value_field = field.message_type.fields
        key = draw(scalars(key_field))
        if value_field.message_type:
            set_some_field(draw, value[key])
        else:
            value[key] = draw(scalars(value_field))
    elif field.message_type:
        set_some_field(draw, value.add() if schema.is_repeated(field) else value)
    elif schema.is_repeated(field):
        value.append(draw(scalars(field)))
    else:
        setattr(message, field.name, draw(scalars(field)))


def assert_round_trip(config):
    text = files.decode_text(pipeline.to_text(config).encode())
    assert pipeline.parse(text) == config
    assert text_format.Parse(text, TrainEvalPipelineConfig()) == config


@settings(max_examples=60)
@given(st.data())
def test_any_config_loads_back_equal_here_and_in_protobuf(data):
    config = TrainEvalPipelineConfig()
    for _ in range(20):
        set_some_field(data.draw, config)
    assert_round_trip(config)


@settings(max_examples=200)
@given(STRINGS)
def test_any_path_loads_back_equal(path):
    assert_round_trip(TrainEvalPipelineConfig(train_config={"fine_tune_checkpoint": path}))


def test_only_set_fields_are_written_under_the_version():
    config = TrainEvalPipelineConfig(
        train_config={"batch_size": 32, "gradient_clipping_by_norm": 0.1},
        train_input_reader={"label_map_path": "é\\n"},
    )
    assert pipeline.to_text(config).splitlines() == [
        f"# Written by object-detection {object_detection.__version__}",
        "train_config {",
        "  batch_size: 32",
        "  gradient_clipping_by_norm: 0.1",
        "}",
        "train_input_reader {",
        r'  label_map_path: "\303\251\\n"  # é\n',
        "}",
    ]


def curl(text, opening, closing):
    parts = text.split('"')
    return "".join(part + (closing if index % 2 else opening) for index, part in enumerate(parts))[
        :-1
    ]


@pytest.mark.parametrize(
    "saved",
    [
        curl(TEXT, "“", "”").encode(),
        curl(TEXT, '"', "”").encode(),
        curl(TEXT, "‘", "’").encode(),
        curl(TEXT, "“", "”").encode("cp1252"),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("  ", "\u00a0 ").encode(),
    ],
    ids=["curly", "closing", "single", "cp1252", "bom", "utf16-crlf", "cr", "no-break-space"],
)
def test_a_config_is_read_however_it_was_saved(tmp_path, saved):
    (tmp_path / "a.config").write_bytes(saved)
    assert pipeline.load(tmp_path / "a.config") == pipeline.parse(TEXT)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "is empty"),
        (b"# nothing\n", "is empty"),
        (bytes(range(256)) * 4, "not a text file"),
        (b"item { id: 1 name: 'cat' }", "looks like a label map"),
        (b" " * (pipeline.MAX_BYTES + 1), "limit of 4 MB"),
    ],
    ids=["empty", "comment", "binary", "label-map", "large"],
)
def test_a_file_that_is_no_config_is_named(tmp_path, content, expected):
    (tmp_path / "a.config").write_bytes(content)
    with pytest.raises(InputError, match=rf"(?s)a\.config.*{expected}"):
        pipeline.load(tmp_path / "a.config")


def test_a_fault_in_the_override_is_not_blamed_on_the_file(tmp_path, ssd):
    pipeline.save(ssd, tmp_path / "a.config")
    with pytest.raises(InputError, match=r"^config_override, line 1"):
        pipeline.load(tmp_path / "a.config", "train_config { batch: 1 }")
