import gzip
import os
import zlib

import hypothesis
import pytest
import tensorflow as tf
from hypothesis import strategies as st

from object_detection.core.errors import InputError
from object_detection.data.records import tfrecord

CONTENTS = st.lists(st.binary(max_size=40), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Has TensorFlow write `contents`. Returns the path and the offset of each record."""
    path = tmp_path_factory.mktemp("records") / "some.record"

    def write(contents):
        with tf.io.TFRecordWriter(str(path)) as writer:
            for content in contents:
                writer.write(content)
        sizes = [len(content) + 16 for content in contents]
        return path, [sum(sizes[:index]) for index in range(len(sizes))]

    return write


def contents_of(path):
    return [record.content for record in tfrecord.read(str(path))]


@hypothesis.given(CONTENTS)
def test_reads_what_tensorflow_wrote(written, contents):
    path, offsets = written(contents)

    records = list(tfrecord.read(str(path)))

    assert [record.content for record in records] == contents
    assert [record.location[1:] for record in records] == list(enumerate(offsets, 1))
    assert list(tfrecord.spans(str(path))) == list(zip(offsets, map(len, contents), strict=True))
    assert tfrecord.count([str(path)] * 2) == 2 * len(contents)
    assert list(tfrecord.read(str(path), tfrecord.after(records[0]))) == records[1:]


@hypothesis.settings(max_examples=150)
@hypothesis.given(CONTENTS, st.data())
def test_any_changed_byte_is_placed_in_its_record(written, contents, data):
    path, offsets = written(contents)
    damaged = bytearray(path.read_bytes())
    position = data.draw(st.integers(0, len(damaged) - 1))
    damaged[position] ^= data.draw(st.integers(1, 255))
    path.write_bytes(damaged)
    number = sum(offset <= position for offset in offsets)

    with pytest.raises(InputError) as raised:
        contents_of(path)

    assert raised.value.place == f"{path}, record {number} (byte {offsets[number - 1]})"


@hypothesis.settings(max_examples=150)
@hypothesis.given(CONTENTS, st.data())
def test_a_cut_never_passes_for_the_end(written, contents, data):
    path, offsets = written(contents)
    whole = path.read_bytes()
    length = data.draw(st.integers(1, len(whole) - 1).filter(lambda n: n not in offsets))
    path.write_bytes(whole[:length])
    number = sum(offset < length for offset in offsets)

    for reading in (lambda: contents_of(path), lambda: tfrecord.count([str(path)])):
        with pytest.raises(InputError, match="the file ends") as raised:
            reading()
        assert raised.value.place == f"{path}, record {number} (byte {offsets[number - 1]})"


@hypothesis.given(st.binary(min_size=1, max_size=200))
def test_arbitrary_bytes_are_refused_with_a_message(written, content):
    path, _ = written([])
    path.write_bytes(content)

    with pytest.raises(InputError, match="Fix"):
        contents_of(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"records", mtime=0), "compressed"),
        (zlib.compress(b"some records"), "compressed"),
        (b"PK\x03\x04\x14\0\0\0\x08\0\0\0", "archive"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (b"\n\n<!DOCTYPE html>\n<html>", "web page"),
        (b"filename,width,height\na.jpg,4,3\n", "text that starts with 'filename,width"),
        ("filename,width".encode("utf-16"), "it is text"),
    ],
)
def test_other_kinds_of_file_are_named(tmp_path, content, message):
    (tmp_path / "train.record").write_bytes(content)

    with pytest.raises(InputError, match=message):
        contents_of(tmp_path / "train.record")


def test_a_record_whose_length_looks_like_gzip_is_read(written):
    contents = [bytes(0x8B1F)]
    assert contents_of(written(contents)[0]) == contents


def test_a_record_past_the_limit_is_refused_unread(written, monkeypatch):
    monkeypatch.setattr(tfrecord, "MAX_RECORD_BYTES", 10)

    with pytest.raises(InputError, match=r"record 2.*11 bytes; the limit is 10"):
        contents_of(written([bytes(10), bytes(11)])[0])


def test_urls_are_read_through_tensorflow():
    with tf.io.TFRecordWriter("ram://some.record") as writer:
        writer.write(b"one")
        writer.write(b"two")

    assert contents_of("ram://some.record") == [b"one", b"two"]


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="This is a folder"):
        contents_of(tmp_path)


def test_patterns_expand_in_order_and_brackets_may_be_literal(tmp_path):
    paths = [tmp_path / name for name in ("t-0-of-2", "t-1-of-2", "a[1].record")]
    for path in reversed(paths):
        path.touch()

    assert tfrecord.expand([f"{tmp_path}/t-?-of-2", str(paths[2])]) == list(map(str, paths))


@pytest.mark.parametrize(
    ("pattern", "fix"),
    [
        ("trian.record", 'Did you mean "train.record"'),
        ("val.record", 'Did you mean "val.record-*"'),
        ("/content/drive/train.record", 'Did you mean "train.record"'),
        ("PATH_TO_BE_CONFIGURED/x.record", "Replace PATH_TO_BE_CONFIGURED"),
    ],
)
def test_no_match_gives_the_working_directory_and_a_fix(tmp_path, monkeypatch, pattern, fix):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.record").touch()
    (tmp_path / "val.record-00000-of-00001").touch()

    with pytest.raises(RuntimeError) as raised:
        tfrecord.expand([pattern])

    assert pattern in raised.value.problem and os.getcwd() in raised.value.problem
    assert fix in raised.value.fix
