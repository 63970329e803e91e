import collections
import itertools
import math

import hypothesis
import pytest
import tensorflow as tf
from hypothesis import strategies as st

from object_detection.config import label_map
from object_detection.core.errors import InputError
from object_detection.data.annotations import limits, pictures
from object_detection.data.records import examples as record_examples
from object_detection.data.records import surveying, tfrecord, verdicts
from object_detection.data.records.decoding import Decoder
from object_detection.protos.input_reader_pb2 import PNG_MASKS, InputReader

PETS = label_map.from_names(["Cat", "dog"])
SHARED_FOLDER = hypothesis.settings(
    max_examples=120, suppress_health_check=[hypothesis.HealthCheck.function_scoped_fixture]
)


@pytest.fixture
def judged(raw_records):
    def judge(examples, names=PETS, reader=None, seconds=None):
        path = str(raw_records.write("some.record", examples))
        survey = surveying.survey([path], names, reader, seconds=seconds)
        return survey, verdicts.judge(survey, "some.record")

    return judge


def only(messages):
    assert len(messages) == 1, messages
    return str(messages[0])


def test_clean_records_are_counted_without_remark(raw_records, judged):
    survey, findings = judged(
        [
            raw_records.example(["Cat", "dog", "dog"], labels=[1, 2, 2]),
            raw_records.example([], labels=[2]),
            raw_records.example([]),
        ]
    )

    assert (survey.images, survey.objects, survey.most_of_a_class) == (3, 4, 2)
    assert survey.classes == {"Cat": 1, "dog": 3}
    assert survey.kept_per_image == {3: 1, 1: 1, 0: 1}
    assert findings.errors + findings.warnings + findings.notes == []


def test_an_empty_list_for_a_single_value_stops_the_survey_as_it_does_the_decoder(
    raw_records, judged
):
    example = tf.train.Example.FromString(raw_records.example(["dog"]))
    example.features.feature["image/width"].int64_list.SetInParent()
    del example.features.feature["image/width"].int64_list.value[:]

    _, findings = judged([example.SerializeToString()])

    assert "image/width holds 0 values" in only(findings.errors)
    with pytest.raises(tf.errors.InvalidArgumentError):
        Decoder(2, PETS)(example.SerializeToString())


def test_case_and_outer_spaces_are_mended_with_a_note(raw_records, judged):
    survey, findings = judged([raw_records.example(["cat", "cat ", "cat"])])

    assert survey.kept == {1: 3} and not findings.warnings
    assert "'cat' as 'Cat' (2), 'cat ' as 'Cat' (1)" in only(findings.notes)


def test_unknown_and_classless_objects_are_dropped_with_counts(raw_records, judged):
    example = raw_records.example(["dog", "dogs", "dogs", ""], labels=[2, 2, 2, 0])

    survey, findings = judged([example])

    assert survey.kept == {2: 1} and findings.ok
    unknown, classless = findings.warnings
    assert "'dogs' (2; nearest: 'dog')" in unknown
    assert "1 object without a class" in classless and "record 1 ('a.jpg')" in classless


def test_nothing_left_stops_and_shows_both_sides(raw_records, judged):
    message = only(judged([raw_records.example(["car", "car"])])[1].errors)

    assert "None of its 2 objects" in message
    assert "'car' (2; nearest: 'Cat')" in message and "'Cat' (1), 'dog' (2)" in message


def test_text_wins_over_a_label(raw_records, judged):
    survey, findings = judged([raw_records.example(["dog"], labels=[1])])

    assert survey.kept == {2: 1}
    assert "'dog' has label 1 but id 2 in the map (1 object)" in only(findings.warnings)


def test_labels_that_count_from_zero_get_a_warning(raw_records, judged):
    assert "off by one" in only(judged([raw_records.example([], labels=[0, 1])])[1].warnings)


def test_an_empty_file_stops_alone_and_warns_among_others(raw_records):
    empty = str(raw_records.write("empty.record", []))
    full = str(raw_records.write("full.record", [raw_records.example()]))

    alone = verdicts.judge(surveying.survey([empty]), "reader")
    among = verdicts.judge(surveying.survey([empty, full]), "reader")

    assert only(alone.errors).startswith(f"{empty}: There are no records")
    assert among.ok and empty in only(among.warnings)


def test_each_damaged_shard_is_named(raw_records):
    example = raw_records.example()
    paths = [raw_records.write(f"shard-{n}", [example] * 3) for n in range(3)]
    frame = len(example) + 16
    flipped = bytearray(paths[1].read_bytes())
    flipped[frame + 50] ^= 1
    paths[1].write_bytes(flipped)
    paths[2].write_bytes(paths[2].read_bytes()[:-100])

    survey = surveying.survey(list(map(str, paths)), seconds=60)

    assert [error.place for error in verdicts.judge(survey, "reader").errors] == [
        f"{paths[1]}, record 2 (byte {frame})",
        f"{paths[2]}, record 3 (byte {2 * frame})",
    ]


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("JPEG", mode) for mode in ("L", "CMYK")),
        *(("PNG", mode) for mode in ("P", "RGBA", "I;16")),
        ("BMP", "RGB"),
        ("GIF", "P"),
    ],
)
def test_every_format_passes(raw_records, judged, format, mode):
    encoded = raw_records.picture(format=format, mode=mode)

    survey, findings = judged([raw_records.example(encoded=[encoded], format=["jpeg"])])

    assert findings.ok and survey.kept == {1: 1}


@pytest.mark.parametrize("seconds", [None, 60])
def test_a_cut_image_stops_with_record_and_name(raw_records, judged, seconds):
    whole = raw_records.picture(256, 256)
    cut = raw_records.example(encoded=[whole[: len(whole) // 2]], name="cut.jpg")

    message = only(judged([raw_records.example(), cut], seconds=seconds)[1].errors)

    assert "record 2" in message and "'cut.jpg'" in message and "cut short" in message


@pytest.mark.parametrize(
    ("stored", "orientation", "annotated", "level", "words"),
    [
        ((16, 12), 6, (12, 16), "notes", "turned upright"),
        ((16, 12), 6, (16, 12), None, ""),
        ((16, 12), 3, (16, 12), "warnings", "stored pixels are used"),
        ((16, 16), 6, (16, 16), "warnings", "stored pixels are used"),
        ((16, 12), 6, (1, 1), "warnings", "stored pixels are used"),
        ((16, 12), None, (12, 16), "warnings", "another shape"),
        ((16, 12), None, (32, 24), None, ""),
    ],
)
def test_the_annotated_size_decides_the_orientation(
    raw_records, judged, stored, orientation, annotated, level, words
):
    example = raw_records.example(
        ["dog"],
        encoded=[raw_records.picture(*stored, orientation=orientation)],
        width=annotated[:1],
        height=annotated[1:],
    )

    findings = judged([example])[1]

    assert len(findings.errors + findings.warnings + findings.notes) == bool(level)
    if level:
        message = only(getattr(findings, level))
        assert words in message and "'a.jpg'" in message


def test_boxes_in_pixels_stop_once_for_all_records(raw_records, judged):
    pixels = raw_records.example(boxes=[(10, 20, 100, 240)], name="big.jpg")

    message = only(judged([raw_records.example(), pixels, pixels, pixels])[1].errors)

    for words in ("record 2", "'big.jpg'", "xmax 240", "2 more records", "divide x by"):
        assert words in message


def test_flawed_boxes_share_one_warning(raw_records, judged):
    boxes = [
        (0.2, 0.7, 0.8, 0.3),
        (0.8, 0.3, 0.2, 0.7),
        (0.2, 0.5, 0.8, 0.5),
        (math.nan, 0.3, 0.8, 0.7),
        (-0.01, 0.3, 0.8, 1.01),
    ]
    examples = [raw_records.example(["dog"], [box], name=f"{n}.jpg") for n, box in enumerate(boxes)]

    survey, findings = judged(examples)

    assert survey.kept == {2: 3}
    _, swapped, clipped, empty, not_a_number = only(findings.warnings).splitlines()
    assert "2 boxes" in swapped and "record 1 ('0.jpg'), record 2 ('1.jpg')" in swapped
    assert "clipped" in clipped and "'4.jpg'" in clipped
    assert "no width" in empty and "'2.jpg'" in empty
    assert "NaN" in not_a_number and "'3.jpg'" in not_a_number


@pytest.mark.parametrize(
    ("features", "reader", "words"),
    [
        ({"object__bbox__xmax": [0.5, 0.6]}, {}, "1 ymax, 2 xmax"),
        ({"object__bbox__xmax": [1]}, {}, "float_list_feature"),
        ({"object__class__text": ["dog", "dog"]}, {}, "2 values for 1 boxes"),
        ({"source_id": [7]}, {}, "image/source_id holds int64"),
        ({"key__sha256": ["a", "b"]}, {}, "image/key/sha256 holds 2 values, not one"),
        ({"encoded": []}, {}, "no image under image/encoded"),
        ({"encoded": ["C:/images/a.jpg"]}, {}, "not an image"),
        ({}, {"load_instance_masks": True}, "no masks"),
        ({"object__mask": [b"png"]}, {"load_instance_masks": True}, "`mask_type: PNG_MASKS`"),
        (
            {"object__mask": [1.0]},
            {"load_instance_masks": True, "mask_type": PNG_MASKS},
            "`mask_type: NUMERICAL_MASKS`",
        ),
        (
            {"object__mask": [b"png"]},
            {"load_instance_masks": True, "mask_type": PNG_MASKS},
            "Mask 1",
        ),
        ({"object__mask": [1.0, 0.0]}, {"load_instance_masks": True}, "has 2 values"),
        (
            {"object__keypoint__y": [0.5] * 3, "object__keypoint__x": [0.5] * 3},
            {"num_keypoints": 17},
            "`num_keypoints: 3`",
        ),
        ({}, {"num_additional_channels": 1}, "`num_additional_channels: 0`"),
    ],
)
def test_malformed_records_stop(raw_records, judged, features, reader, words):
    reader = InputReader(label_map_path="pets.pbtxt", **reader)

    message = only(judged([raw_records.example(**features)], reader=reader)[1].errors)

    assert words in message and "record 1 (byte 0)" in message


def test_pixels_and_objects_have_limits(raw_records, judged, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OBJECTS", 2)
    monkeypatch.setattr(pictures, "MAX_PIXELS", 1000)
    large = raw_records.example(encoded=[raw_records.picture(40, 40)])

    objects, pixels = map(str, judged([raw_records.example(["dog"] * 3), large])[1].errors)

    assert "3 objects; the limit is 2" in objects and "1,000 pixels" in pixels


def test_a_timed_survey_visits_every_shard_and_says_it_is_a_sample(raw_records, monkeypatch):
    paths = [
        str(raw_records.write(f"shard-{n}", [raw_records.example([text])] * 50))
        for n, text in enumerate(["Cat", "dog", "cow"])
    ]
    monkeypatch.setattr(surveying.time, "monotonic", itertools.count().__next__)

    survey = surveying.survey(paths, PETS, seconds=5)

    assert not survey.complete and survey.classes == {"Cat": 3, "dog": 1, "cow": 1}
    assert "in a sample of 5 records" in only(verdicts.judge(survey, "reader").warnings)


def test_a_timed_survey_goes_on_until_it_meets_an_object(raw_records):
    examples = [raw_records.example([])] * 40 + [raw_records.example()] * 5

    survey = surveying.survey([str(raw_records.write("sorted.record", examples))], seconds=0)

    assert (survey.images, survey.objects, survey.complete) == (41, 1, False)


def test_a_timed_survey_with_time_enough_reads_each_record_once(raw_records):
    sizes = [1, 33, 34, 70]
    paths = [str(raw_records.write(f"shard-{n}", [raw_records.example()] * n)) for n in sizes]

    survey = surveying.survey(paths, seconds=600)

    assert survey.complete and survey.images == sum(sizes) and not survey.empty_files


def test_first_fault_finds_an_image_that_only_decoding_shows_bad(raw_records):
    png = bytearray(raw_records.picture(64, 64, "PNG"))
    png[-30] ^= 0xFF
    examples = [raw_records.example(), raw_records.example(encoded=[bytes(png)], name="bad.png")]
    path = str(raw_records.write("some.record", examples))

    assert surveying.first_fault([path]).place.endswith("image 'bad.png'")
    assert surveying.first_fault([str(raw_records.write("good.record", examples[:1]))]) is None


@SHARED_FOLDER
@hypothesis.given(st.data())
def test_mangled_examples_raise_only_input_errors(raw_records, data):
    content = bytearray(raw_records.example(["dog"], labels=[2], width=[16], height=[12]))
    for position in data.draw(st.lists(st.integers(0, len(content) - 1), max_size=4)):
        content[position] = data.draw(st.integers(0, 255))
    record = tfrecord.Record(tfrecord.Location("some.record", 1, 0), bytes(content))

    try:
        example = record_examples.examine(record, None, decode=True)
    except InputError as error:
        assert error.place.startswith("some.record, record 1")
    else:
        assert len(example.boxes) <= 1


@pytest.fixture(scope="module")
def decode():
    decoder = Decoder(num_classes=3, label_map=PETS)
    return tf.function(
        lambda record: decoder(record).instances.classes,
        input_signature=[tf.TensorSpec((), tf.string)],
        autograph=False,
    )


COORDINATE = st.sampled_from([0, 0.2, 0.5, 0.8, 1] * 6 + [-0.1, -0.05, 1.05, 1.1, 1.2, math.nan])
TEXT = st.sampled_from(["Cat", "cat ", "dog", "cow", "", " "])


@SHARED_FOLDER
@hypothesis.given(st.lists(st.tuples(*[COORDINATE] * 4), max_size=3), st.data())
def test_the_survey_agrees_with_the_decoder(raw_records, judged, decode, boxes, data):
    def column(values):
        length = data.draw(st.sampled_from([len(boxes)] * 4 + [0, 0, len(boxes) + 1]))
        return data.draw(st.lists(values, min_size=length, max_size=length))

    example = raw_records.example(column(TEXT), boxes, column(st.integers(-1, 3)))

    survey, _ = judged([example])

    try:
        ids = decode(example).numpy() + 1
    except tf.errors.InvalidArgumentError:
        assert survey.faults
    else:
        assert not survey.faults
        assert survey.kept == collections.Counter(ids[ids > 0].tolist())
