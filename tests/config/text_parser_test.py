import contextlib
import re

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from object_detection.config import catalogue, pipeline
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

TEXT = catalogue.find("ssd_mobilenet_v2_fpnlite").config_text()
LINES = TEXT.splitlines()


def message_for(text):
    with pytest.raises(InputError) as raised:
        pipeline.parse(text, place="my.config")
    return str(raised.value)


def line_of(fragment):
    return next(number for number, line in enumerate(LINES, 1) if fragment in line)


def with_line(number, *replacements):
    return "\n".join([*LINES[: number - 1], *replacements, *LINES[number:]])


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "train_config: < batch_size: 0x10, num_steps: 010; use_bfloat16: t >",
        "train_config { batch_size: 1 } train_config { batch_size: 2 bias_grad_multiplier: .5f}",
        "train_config { gradient_clipping_by_norm: -inf fine_tune_checkpoint_version: 2 }",
        "train_config { freeze_variables: ['a' \"b\"\n 'c', '#\\'\\n\\101\\x41\\303\\251'] }",
        "eval_input_reader: [{ name: 'a' }, { name: 'b' }] eval_config { metrics_set: [] }",
        "eval_config { super_categories { key: 'a' value: 'b' } super_categories { key: 'a' } }",
        "model { ssd { num_classes: 1 } faster_rcnn {} }",
        "model { ssd { post_processing { calibration_config { class_id_function_approximations {"
        " class_id_xy_pairs_map { key: 1 value { x_y_pair { x: 1 } } } } } } } }",
    ],
)
def test_valid_text_reads_as_in_protobuf(text):
    assert pipeline.parse(text) == text_format.Merge(text, TrainEvalPipelineConfig())


def test_a_typo_gives_line_block_and_nearest_name():
    assert message_for(TEXT.replace("batch_size:", "batch_szie:")) == (
        f"my.config, line {line_of('batch_size:')}: `train_config` has no field `batch_szie`.\n"
        "  Fix: Did you mean `batch_size`?"
    )


def test_the_retired_field_is_skipped_for_ssd_and_live_for_faster_rcnn():
    text = "model { %s { feature_extractor { batch_norm_trainable: true type: 'x' } } }"
    findings = Findings()
    assert pipeline.parse(text % "ssd", findings=findings).model.ssd.feature_extractor.type == "x"
    rcnn = pipeline.parse(text % "faster_rcnn", findings=findings).model.faster_rcnn
    assert rcnn.feature_extractor.batch_norm_trainable
    (note,) = findings.notes
    assert "`batch_norm_trainable` is retired" in note


def test_a_field_in_the_wrong_block_is_sent_to_the_right_one():
    assert "belongs in `model.ssd`" in message_for(
        "model { ssd {} }\ntrain_config { num_classes: 3 }"
    )
    message = message_for("train_input_reader { input_path: 'a' }")
    assert "belongs in `tf_record_input_reader`" in message


def test_several_faults_are_reported_together():
    message = message_for("train_config {\n optimiser { a { b: 1 } }\n num_steps: 1e4\n}")
    assert message.startswith("2 faults")
    assert "Did you mean `optimizer`?" in message
    assert "Write `num_steps: 10000`" in message


def test_a_field_from_a_newer_release_gives_path_line_and_version():
    text = (
        "# Written by object-detection {}\ntrain_config {{\n  optimizer {{ lion {{ a: 1 }} }}\n}}"
    )
    message = message_for(text.format("12.3.0"))
    assert all(part in message for part in ("line 3", "`train_config.optimizer.lion`", "12.3.0"))
    assert "Upgrade" not in message_for(text.format("0.9.0"))


def test_a_missing_closing_brace_is_blamed_on_the_block_that_lacks_it():
    opened, tried = [], 0
    for number, line in enumerate(LINES, 1):
        if line.endswith("{"):
            opened.append(number)
        elif line.strip() == "}":
            message = message_for(with_line(number))
            assert re.match(rf"my.config, line {opened.pop()}: .* is never closed", message)
            tried += 1
    assert tried > 20


def test_an_extra_closing_brace_is_found_where_it_stands():
    for number, line in enumerate(LINES, 1):
        if line.strip() == "}":
            assert f"line {number + 1}:" in message_for(with_line(number, line, line))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ('"detection"', '"detection', "is never closed"),
        ('"detection"', "\"detection'", "is never closed"),
        ('"detection"', 'detection"', "quote"),
        ('"detection"', "detection", 'Write it in quotes: "detection"'),
        ('"detection"', "'it's'", "the text goes on"),
        ('"PATH_TO_BE_CONFIGURED/checkpoint/ckpt-0"', "/a/b", 'Write it in quotes: "/a/b"'),
        ("batch_size: 16", "batch_size 16", "lacks its colon"),
        ("batch_size: 16", "batch_size = 16", "not `=`"),
        ("batch_size: 16", "batch_size:", "has no value"),
        ("batch_size: 16", 'batch_size: "16"', "without quotes"),
        ("batch_size: 16", "batch_size: -1", "0 or more"),
        ("batch_size: 16", "batch_size: 99999999999", "smaller number"),
        ("batch_size: 16", "batch_size: [16]", "one value"),
        ("batch_size: 16", "batch_size { }", "not a block"),
        ("batch_size: 16", "batch_size: 16 // small", "Comments start with `#`"),
        ("base: 0.01", "base: 0,01", "without commas"),
        ("version: V2", "version: v2", "`fine_tune_checkpoint_version: V2`"),
        ("shuffle: false", "shuffle: FALSE", "`shuffle: false`"),
        ("  optimizer {", "  optimizer", "lacks its `{`"),
        ("[1, 2, 0.5]", "[1, 2, 0.5", "closing `]`"),
        ("[1, 2, 0.5]", "[1 2, 0.5]", "lacks a comma"),
    ],
)
def test_a_slip_is_reported_on_its_own_line(before, after, expected):
    message = message_for(TEXT.replace(before, after, 1))
    assert message.startswith(f"my.config, line {line_of(before)}:")
    assert expected in message


def test_errors_are_also_protobufs_type():
    with pytest.raises(text_format.ParseError):
        pipeline.parse("nothing: 1 none: 2")


def test_a_value_that_replaces_another_gets_a_warning():
    findings = Findings()
    config = pipeline.parse(
        "train_config {\nbatch_size: 1\nbatch_size: 2\n"
        "data_augmentation_options { random_horizontal_flip {}\nrandom_adjust_hue {} } }",
        findings=findings,
    )
    assert config.train_config.batch_size == 2
    twice, replaced = findings.warnings
    assert "line 3: `batch_size` is also set on line 2" in twice
    assert "line 5: `random_adjust_hue` replaces `random_horizontal_flip`" in replaced


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        (r"data\\new\\train.record", r"data\new\train.record"),
        (r"data\new\train.record", r"data\new\train.record"),
        (r"C:\Users\me\annotations\val.record", r"C:\Users\me\annotations\val.record"),
        (r"D:\2023\001\x1\xe9t\uni", r"D:\2023\001\x1\xe9t\uni"),
        ("C:\\runs\\", "C:\\runs\\"),
        (r"\\server\share\test", r"\\server\share\test"),
        (r"\\\\server\\share", r"\\server\share"),
        (r"caf\303\251/a", "café/a"),
        (r"data\new\caf\303\251", r"data\new\café"),
    ],
)
def test_backslashes_in_a_path_are_kept(typed, path):
    config = pipeline.parse(f'train_config {{\n fine_tune_checkpoint: "{typed}"\n}}')
    assert config.train_config.fine_tune_checkpoint == path


def test_a_regular_expression_keeps_its_backslashes():
    config = pipeline.parse(r'train_config { freeze_variables: "conv\d+\.w" }')
    assert config.train_config.freeze_variables == [r"conv\d+\.w"]


def test_deep_nesting_is_refused():
    assert "more than 32 deep" in message_for("a { " * 10000)


PIECES = [*"{}<>[]:,;#\"'\\“”’\n =-", "model", "ssd", "batch_size", "1e9", "\\377", "\\ud800", "é"]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(TEXT)), st.integers(0, 3), st.sampled_from(PIECES))))
def test_damaged_text_gives_a_message_or_agrees_with_protobuf(edits):
    text = TEXT
    for start, length, piece in edits[:3]:
        text = text[:start] + piece + text[start + length :]
    try:
        parsed = pipeline.parse(text, findings=Findings())
    except InputError as error:
        assert re.search(r"line \d+", str(error))
        return
    if "\\" not in text:  # Backslashes in paths differ on purpose.
        with contextlib.suppress(text_format.ParseError):
            assert parsed == text_format.Merge(text, TrainEvalPipelineConfig())


@pytest.mark.parametrize(
    ("field", "fix"),
    [("num_steps: 10.000", "point: 10000"), ('fine_tune_checkpoint: r"a/b"', 'quotes: "a/b".')],
)
def test_the_fix_offers_the_value_that_was_meant(field, fix):
    assert fix in message_for(f"train_config {{\n{field}\n}}")


def test_a_value_that_a_second_block_replaces_gets_a_warning():
    findings = Findings()
    text = "train_config { batch_size: 1 }\ntrain_config { batch_size: 2 num_steps: 3 }\n"
    pipeline.parse(text + "eval_input_reader { name: 'a' }\n" * 2, findings=findings)
    (warning,) = findings.warnings
    assert "line 2: `batch_size` is also set on line 1" in warning
