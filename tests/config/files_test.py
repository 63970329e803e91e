import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection.core import files
from object_detection.core.errors import InputError


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "café"),
        ("utf-8-sig", "café"),
        ("utf-16", "猫"),
        ("utf-16-le", "cat"),
        ("utf-32", "café"),
        ("cp1252", "Größe"),
        ("cp1251", "кошка"),
        ("cp932", "ねこ"),
    ],
)
def test_text_is_read_however_it_was_saved(encoding, name):
    text = f'item {{\n  id: 1\n  name: "{name}"\n}}\nitem {{\n  id: 2\n  name: "dog"\n}}\n'
    assert files.decode_text(text.encode(encoding)) == text


@given(st.text(st.characters(categories=["Lu", "Ll", "Lo", "So"]), min_size=1, max_size=6))
def test_utf_8_is_never_taken_for_a_code_page(name):
    text = "filename,class,xmin\n" + f"image_1.jpg,{name},10\nimage_2.jpg,dog,20\n" * 10
    assert files.decode_text(text.encode()) == text


def test_a_guessed_code_page_gets_one_note_for_its_folder(tmp_path, caplog):
    for name in "ab":
        (tmp_path / name).write_bytes("name: Größe und Gewicht\n".encode("cp1252"))
        files.read_text(tmp_path / name)
    assert caplog.text.count("read as cp1252") == 1


def test_backslashes_find_the_file_on_any_system(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files.write_text("data/new/train-0.record", "x")
    assert files.exists(r"data\new\train-0.record")
    assert files.read_bytes(r"data\new\train-0.record") == b"x"
    assert files.glob(r"data\new\train-?.record") == [os.path.join("data", "new", "train-0.record")]


def test_a_missing_file_is_shown_as_typed_with_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError) as raised:
        files.read_text(r"data\new\map.pbtxt")
    assert isinstance(raised.value, InputError)
    assert str(raised.value).startswith(r"data\new\map.pbtxt: There is no such file.")
    assert os.getcwd() in str(raised.value)


def test_brackets_in_a_folder_name_are_not_a_pattern(tmp_path):
    files.write_text(tmp_path / "run [2]" / "a.record", "")
    assert files.glob(tmp_path / "run [2]" / "*.record") == [str(tmp_path / "run [2]" / "a.record")]


def test_a_folder_and_an_oversized_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="a folder, not a file"):
        files.read_bytes(tmp_path)
    files.write_text(tmp_path / "a", "12345")
    assert files.read_bytes(tmp_path / "a", max_bytes=5) == b"12345"
    with pytest.raises(InputError, match="larger than the limit"):
        files.read_bytes(tmp_path / "a", max_bytes=4)


def test_a_failed_write_keeps_the_earlier_file(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    files.write_text(tmp_path / "a", "old")
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(InputError, match="No space left"):
        files.write_text(tmp_path / "a", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["names: ['1', é, ééé]\n", "éééééééé\n", "Ø µ ¿¿¿ ñññ\n"])
def test_unicode_is_read_however_little_it_looks_like_prose(text, encoding):
    assert files.decode_text(text.encode(encoding)) == text
