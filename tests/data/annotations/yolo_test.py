import io

import numpy as np
import pytest
from PIL import Image

from object_detection.data.annotations import pictures

LINE = "1 0.3 0.45 0.4 0.7\n"
CAT = ("cat", 0.1, 0.1, 0.8, 0.5)
NAMES = "names: [dog, cat]\n"


def pair(folder, image, label, text=LINE):
    folder.image(image)
    folder.write(label, text)


@pytest.mark.parametrize(
    "text",
    [
        LINE,
        "\r\n1\t0,3\t0,45\t0,4\t0,7 \r\n\r\n",
        "1;0,3;0,45;0,4;0,7",
        "1,0.3,0.45,0.4,0.7",
        "# x y w h\n1.0, 3e-1, .45, 0.4, 0.7",
        "1 0.3 0.45 0.4 0.7 0.98",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_way_of_saving_gives_the_same_box(folder, text, encoding):
    folder.image("a.JPG")
    folder.write("a.TXT", text, encoding)
    folder.write("classes.txt", "dog\r\ncat\r\n\r\n", encoding)
    folder.write("README.txt", "2 people labelled this.")
    assert folder.boxes() == [CAT]


@pytest.mark.parametrize(
    ("layout", "settings"),
    [
        ("{kind}/{split}", "path: ../datasets/pets\ntrain: images/one\nval: [images/two]\n"),
        ("{split}/{kind}", "train: ../one/images\nval: ../two/images\ntest: ../test/images\n"),
        ("{kind}/{split}", 'train: "D:\\new\\images\\one"\nval: D:\\new\\images\\two\n'),
    ],
)
def test_data_yaml_gives_the_split(folder, layout, settings):
    for split in ("one", "two"):
        images, labels = (layout.format(kind=kind, split=split) for kind in ("images", "labels"))
        pair(folder, f"{images}/{split}.jpg", f"{labels}/{split}.txt")
    folder.write("data.yaml", settings + NAMES)
    assert folder.names() == folder.names("data.yaml") == {"train": ["one.jpg"], "val": ["two.jpg"]}


def test_data_yaml_may_point_outside_its_folder(folder):
    pair(folder, "pets/images/train/a.jpg", "pets/labels/train/a.txt")
    folder.write("settings/pets.yaml", "path: ../pets\ntrain: images/train\n" + NAMES)
    assert folder.boxes("settings/pets.yaml") == [CAT]
    assert not folder.warnings


def test_darknet_lists_of_another_machine_give_the_split(folder):
    for name in "abc":
        pair(folder, f"obj/{name}.jpg", f"obj/{name}.txt")
    folder.image("obj/empty.jpg")
    folder.write("obj.data", "train = data/train.txt\nvalid = /x/v.txt\nnames = data/obj.names")
    folder.write("obj.names", "dog\ncat")
    folder.write("train.txt", "C:\\darknet\\data\\obj\\a.jpg\ndata/obj/empty.jpg\n")
    folder.write("v.txt", "/content/obj/b.jpg\n")
    expected = {"train": ["a.jpg", "empty.jpg"], "val": ["b.jpg"]}
    assert folder.names() == folder.names("obj.data") == expected
    assert folder.boxes() == [CAT, CAT]
    assert "in no split: 1" in folder.warnings


def test_each_folder_keeps_its_own_class_list(folder):
    for split, names in (("train", "dog\ncat"), ("test", "cat\ndog")):
        pair(folder, f"{split}/a.jpg", f"{split}/a.txt")
        folder.write(f"{split}/classes.txt", names)
    assert [box[0] for box in folder.boxes()] == ["cat", "dog"]


def test_names_that_yaml_would_take_for_other_types_stay_names(folder):
    folder.write("labels/a.txt", "0 .5 .5 .1 .1\n7 .5 .5 .1 .1")
    folder.write("data.yaml", "names:\n  0: no\n  7: 007\ndownload: !!python/name:os.abort\n")
    assert [box[0] for box in folder.boxes()] == ["no", "007"]


def test_an_empty_label_file_is_a_background_image(folder):
    pair(folder, "images/a.jpg", "labels/a.txt", "")
    folder.write("data.yaml", NAMES)
    (image,) = folder.read()["train"]
    assert (image.name, image.objects) == ("a.jpg", ())
    assert "cannot train" in folder.warnings


def test_images_without_a_file_are_background_only_when_kept_apart(new_folder):
    apart, together = new_folder(), new_folder()
    pair(apart, "images/a.jpg", "labels/a.txt")
    apart.image("images/b.jpg")
    assert apart.names() == {"train": ["a.jpg", "b.jpg"]}
    pair(together, "a.jpg", "a.txt")
    together.image("b.jpg")
    assert together.names() == {"train": ["a.jpg"]}
    assert "no annotation file: 1" in together.warnings


def test_an_unlabelled_test_folder_is_not_background(folder):
    pair(folder, "images/train/a.jpg", "labels/train/a.txt")
    folder.image("images/test/b.jpg")
    folder.write("data.yaml", "train: images/train\ntest: images/test\n" + NAMES)
    assert folder.names() == {"train": ["a.jpg"]}
    assert "no label file at all" in folder.warnings


def test_a_polygon_gives_a_box_and_a_mask(folder):
    pair(folder, "a.jpg", "a.txt", "0 0.1 0.1 0.5 0.1 0.5 0.8 0.1 0.8")
    (item,), expected = folder.read()["train"][0].objects, np.zeros((100, 200))
    expected[10:80, 20:100] = 1
    assert (item.name, *item.box) == ("0", *CAT[1:])
    np.testing.assert_array_equal(item.mask.draw(100, 200), expected)


def test_keypoints_follow_kpt_shape(folder):
    pair(folder, "a.jpg", "a.txt", LINE.strip() + " 0.2 0.3 0 0")
    folder.write("data.yaml", NAMES + "kpt_shape: [2, 2]\nkpt_names: {1: [ear, tail]}")
    (item,) = folder.read()["train"][0].objects
    assert item.keypoints == ((0.3, 0.2, 2, "ear"), (0, 0, 0, "tail"))


def test_boxes_in_pixels_stop(folder):
    pair(folder, "a.jpg", "a.txt", LINE + "1 240 45 80 70")
    errors = folder.errors()
    assert "a.txt:2: The coordinate 240 looks like pixels" in errors and "divide" in errors


@pytest.mark.parametrize(
    ("label", "settings", "message"),
    [
        ("2 .5 .5 .1 .1", NAMES, "Class 2 has no name"),
        (LINE + "1 .5 .5 .1", NAMES, "a.txt:2: The line has 4 values"),
        (LINE, "names:\n\t0: cat", "data.yaml:2: The YAML is broken"),
        (LINE, "names: cat", "does not list the classes"),
        (LINE, "names: " + "[" * 150 + "]" * 150, "nested"),
        (LINE, "names: &loop [*loop]", "data.yaml"),
    ],
    ids=range(6),
)
def test_faults_are_named(folder, label, settings, message):
    pair(folder, "a.jpg", "a.txt", label)
    folder.write("data.yaml", settings)
    assert message in folder.errors()


def test_a_header_line_and_curly_quotes_change_nothing(folder):
    pair(folder, "a.jpg", "a.txt", "\r\nclass x y w h\r\n" + LINE)
    folder.write("data.yaml", "names: [\u2018dog\u2019, \u201ccat\u201d]")
    assert folder.boxes() == [CAT]
    assert "title or header" in folder.notes


def test_a_folder_of_faulty_labels_is_not_taken_for_notes(folder):
    pair(folder, "one/a.jpg", "one/a.txt")
    pair(folder, "two/b.jpg", "two/b.txt", "cat" + LINE[1:])
    assert "b.txt:1: The class is 'cat'" in folder.errors()


def test_a_folder_that_two_splits_name_is_reported(folder):
    for name in "ab":
        pair(folder, f"images/{name}/{name}.jpg", f"labels/{name}/{name}.txt")
    folder.write("data.yaml", "train: images/a\nval: images/b\ntest: images/b\n" + NAMES)
    assert folder.names() == {"train": ["a.jpg"], "test": ["b.jpg"]}
    assert "in several splits" in folder.warnings


@pytest.mark.parametrize("orientation", [3, 6])
def test_labels_refer_to_the_upright_photo(folder, orientation):
    upright, exif = Image.new("L", (200, 100)), Image.Exif()
    upright.paste(255, (20, 10, 100, 80))
    exif[0x0112] = orientation
    folder.write("a.txt", LINE)
    upright.rotate({3: 180, 6: 90}[orientation], expand=True).save(folder.path / "a.jpg", exif=exif)
    (image,) = folder.read()["train"]
    written = Image.open(io.BytesIO(pictures.encode_for_record(image).data)).convert("L")
    assert (written.size, image.objects[0].box) == ((200, 100), pytest.approx(CAT[1:]))
    assert written.point(lambda value: 255 * (value > 127)).getbbox() == (20, 10, 100, 80)
    assert "EXIF" not in folder.warnings


@pytest.mark.parametrize(
    ("points", "settings"),
    [(" .2 .3 2 .3 .4 2", ""), (" .2 .3 2", ""), (" .2 .3 .3 .4", "flip_idx: [1, 0]")],
)
def test_keypoints_without_kpt_shape_stop(folder, points, settings):
    pair(folder, "a.jpg", "a.txt", LINE.strip() + points)
    folder.write("data.yaml", NAMES + settings)
    assert "`kpt_shape` is not set" in folder.errors()


@pytest.mark.parametrize("points", [" .2 .3 .3 .4", " .2 .3 1 0 0 0"])
def test_polygons_that_could_all_be_keypoints_are_reported(folder, points):
    pair(folder, "a.jpg", "a.txt", LINE.strip() + points)
    folder.read()
    assert "kpt_shape" in folder.warnings
    pair(folder, "b.jpg", "b.txt", "0 0.1 0.1 0.5 0.1 0.5 0.8 0.1 0.8")
    folder.read()
    assert "kpt_shape" not in folder.warnings


def test_kpt_shape_holds_where_the_names_come_from_a_list(folder):
    pair(folder, "images/a.jpg", "labels/a.txt", LINE.strip() + " .2 .3 2")
    folder.write("data.yaml", "train: images\nkpt_shape: [1, 3]")
    folder.write("classes.txt", "dog\ncat")
    assert folder.boxes() == [CAT]


def test_a_blank_line_in_the_names_keeps_its_number(folder):
    pair(folder, "a.jpg", "a.txt", "2" + LINE[1:])
    folder.write("classes.txt", "dog\n\ncat\nbird\n\n")
    assert folder.boxes() == [CAT]
    assert "Blank lines inside a list of class names: 1" in folder.warnings
    assert "classes.txt:2" in folder.warnings
    folder.write("a.txt", LINE)
    assert "Class 1 has no name" in folder.errors()
    folder.write("classes.txt", "dog\r\r\ncat\r\r\n")
    assert folder.boxes() == [CAT] and not folder.warnings


def test_label_studios_notes_give_the_class_numbers(folder):
    pair(folder, "images/a.jpg", "labels/a.txt")
    folder.write("classes.txt", "cat\ndog\n")
    folder.write(
        "notes.json", '{"categories": [{"id": 1, "name": "cat"}, {"id": 5, "name": "dog"}]}'
    )
    assert folder.boxes() == [CAT]
    folder.write("classes.txt", "lion\nwolf\n")
    assert folder.boxes()[0][0] == "wolf" and "notes.json" in folder.warnings


def test_settings_and_names_without_effect_are_named(folder):
    pair(folder, "a.jpg", "a.txt")
    folder.write("data.yaml", "names: [a, b]\nsingle_cls: true\ntest:\n" + NAMES)
    folder.write("classes.txt", "cat\ndog")
    folder.write("obj.names", "dog\ncat")
    assert folder.boxes() == [CAT]
    assert "`single_cls` (1)." in folder.notes and "'names' in" in folder.warnings
    assert "classes.txt" in folder.warnings and "obj.names" not in folder.warnings + folder.notes
