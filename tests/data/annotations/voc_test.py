import pytest

from object_detection.data.annotations import limits

CAT = ("cat", 0.1, 0.1, 0.8, 0.5)


def test_flags_are_read_and_parts_are_not_objects(folder):
    folder.image("a.jpg")
    box = "<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>100</xmax><ymax>80</ymax></bndbox>"
    part = "<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part>"
    flags = "<difficult>1</difficult><truncated>True</truncated><pose>Left</pose>"
    folder.write(
        "a.xml", f"<annotation><object>{part}<name> cat </name>{flags}{box}</object></annotation>"
    )
    (item,) = folder.read()["train"][0].objects
    assert (item.name, *item.box) == CAT
    assert (item.difficult, item.truncated, item.pose) == (True, True, "Left")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_give_the_same_names(folder, encoding):
    folder.voc("a.xml", [("café crème", 20, 10, 100, 80)], encoding=encoding)
    assert folder.boxes() == [("café crème", *CAT[1:])]


def test_a_declaration_that_no_longer_fits_the_bytes_does_no_harm(folder):
    text = folder.voc("a.xml").read_text()
    folder.write("a.xml", '\n<?xml version="1.0" encoding="UTF-8"?>' + text, "utf-16")
    assert folder.boxes() == [CAT]


def test_floats_and_decimal_commas(folder):
    folder.voc("a.xml", [("cat", "20.5", "10,5", "1e2", " 80 ")], size=("200.0", "100,0"))
    assert folder.boxes() == [("cat", 0.105, 0.1025, 0.8, 0.5)]


@pytest.mark.parametrize("size", [None, (0, 0), ("", "")])
def test_a_missing_size_comes_from_the_image(folder, size):
    folder.image("a.jpg")
    folder.voc("a.xml", size=size)
    assert folder.boxes() == [CAT]
    assert "size was read from the file" in folder.notes


def test_the_image_beside_the_file_beats_its_filename(folder):
    folder.image("a.JPG")
    folder.image("b.jpg")
    folder.voc("a.XML", filename="b.jpg")
    folder.voc("b.xml", filename="b.jpg")
    assert [name.lower() for name in folder.names()["train"]] == ["a.jpg", "b.jpg"]
    assert "`filename` is not that of their image: 1" in folder.notes


def test_a_windows_filename_finds_an_image_of_another_name(folder):
    folder.image("photos/IMG 1.jpg")
    folder.voc("xml/label-7.xml", filename=r"C:\Users\me\img 1.JPG")
    assert folder.names() == {"train": ["IMG 1.jpg"]}


def test_a_file_without_its_image_does_not_take_another_files(folder):
    folder.image("one/1.jpg")
    folder.voc("one/1.xml", filename="1.jpg")
    folder.voc("two/1.xml", filename="1.jpg")
    assert "not found, of 2: 1 (1.jpg)" in folder.errors()


def test_image_sets_give_the_split(folder):
    for name in "abcde":
        folder.image(f"JPEGImages/{name}.jpg")
        folder.image(f"SegmentationClass/{name}.png", colour="black")
        folder.voc(f"Annotations/{name}.xml")
    lists = {
        "train": "a\r\nb\r\n",
        "val": "c",
        "trainval": "a\nb\nc",
        "test": "d\n",
        "cat_val": "e",
    }
    for name, text in lists.items():
        folder.write(f"ImageSets/Main/{name}.txt", text, "utf-8-sig")
    expected = {"train": ["a.jpg", "b.jpg"], "val": ["c.jpg"], "test": ["d.jpg"]}
    assert folder.names() == folder.names("Annotations") == expected
    assert "in no split: 1" in folder.warnings
    assert "several splits" not in folder.warnings


def test_an_image_listed_for_testing_never_trains(folder):
    folder.voc("a.xml")
    folder.voc("b.xml")
    folder.write("train.txt", "a\nb\n")
    folder.write("test.txt", "b\nghost\n")
    assert folder.names() == {"train": ["a"], "test": ["b"]}
    assert "several splits: 1" in folder.warnings
    assert "no annotations: 1 (ghost)" in folder.warnings


def test_all_broken_files_are_named_together(folder):
    folder.voc("a.xml", [("cat", "ten", 1, 2, 3)])
    folder.write("b.xml", "<annotation>\n<folder>R&D</folder></annotation>")
    folder.write("c.xml", "")
    errors = folder.errors()
    assert "a.xml, object 1: <xmin> is 'ten'" in errors
    assert "b.xml:2: The XML is broken" in errors
    assert "c.xml:1: The XML is broken: it is empty" in errors


def test_entities_are_not_expanded(folder):
    folder.write("a.xml", '<!DOCTYPE a [<!ENTITY e "cat">]><annotation>&e;</annotation>')
    assert "entities" in folder.errors()


def test_another_kind_of_xml_is_named(folder):
    folder.write("annotations.xml", "<annotations><image/></annotations>")
    assert "<annotations>" in folder.errors()


def test_limits(folder, monkeypatch):
    folder.write("deep.xml", f"<annotation>{'<a>' * 5000}{'</a>' * 5000}</annotation>")
    assert "limit of 100 levels" in folder.errors("deep.xml")
    folder.voc("a.xml", [("cat", 1, 1, 5, 5)] * 4)
    monkeypatch.setattr(limits, "MAX_OBJECTS", 3)
    assert "more than 3 objects" in folder.errors("a.xml")
    monkeypatch.setattr(limits, "MAX_SIDECAR_BYTES", 100)
    assert "larger than the limit" in folder.errors("a.xml")


def test_wrapped_objects_and_several_boxes_under_one_all_count(folder):
    box = "<bndbox><xmin>{}</xmin><ymin>10</ymin><xmax>100</xmax><ymax>80</ymax></bndbox>"
    item = f"<object><name>cat</name>{box.format(20)}{box.format(40)}</object>"
    folder.image("a.jpg")
    folder.write("a.xml", f"<annotation><objects>{item}</objects></annotation>")
    assert folder.boxes() == [CAT, ("cat", 0.1, 0.2, 0.8, 0.5)]


def test_numbers_in_a_list_are_part_of_the_name_or_else_ignored(folder):
    for name in ("photo 0", "photo 1", "pug_1", "pug_2"):
        folder.voc(f"{name}.xml")
    folder.write("train.txt", "photo 1\npug_1 -1\n")
    folder.write("test.txt", "photo 0\npug_2 26 2 18\n")
    assert folder.names() == {"train": ["photo 1", "pug_1"], "test": ["photo 0", "pug_2"]}
    assert "split" not in folder.warnings.replace(str(folder.path), "")
