import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection.data.annotations import splits


def photos(folder, *names):
    for number, name in enumerate(names):
        folder.image(f"{name}.jpg", colour=(20 * number, 0, 0))
        folder.voc(f"{name}.xml")


def test_votts_lists_for_each_tag_give_the_split(folder):
    photos(folder, "a", "b 1", "c")
    for tag, marks in (("cat", (1, -1, 1)), ("big_dog", (-1, 1, -1))):
        folder.write(f"ImageSets/Main/{tag}_train.txt", "a.jpg {}\r\nb 1.jpg {}".format(*marks))
        folder.write(f"ImageSets/Main/{tag}_val.txt", f"c {marks[2]:2}")
    assert folder.names() == {"train": ["a.jpg", "b 1.jpg"], "val": ["c.jpg"]}
    assert not folder.warnings and not folder.notes


def test_lists_and_descriptions_without_effect_are_named(folder):
    photos(folder, "a", "b")
    for name in ("ImageSets/Main/default.txt", "val_list.txt", "labelmap.txt", "README.txt"):
        folder.write(name, "a")
    folder.read()
    assert "no other split: 1" in folder.warnings and "val_list.txt" in folder.warnings
    assert "default.txt" in folder.notes and "labelmap.txt" in folder.notes
    assert "README" not in folder.notes + folder.warnings


@pytest.mark.parametrize(
    "name", ["split.csv", "splits.json", "classes.xlsx", "scan.dcm", "backgrounds/c.jpg"]
)
def test_other_files_of_a_set_that_are_not_used_are_named(new_folder, name):
    as_voc, as_csv = new_folder(), new_folder()
    photos(as_voc, "a")
    as_csv.image("a.jpg")
    as_csv.write(
        "a.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,200,100,x,1,1,9,9"
    )
    for folder in as_voc, as_csv:
        folder.write(name, "a.jpg,val")
        folder.read()
        assert f"1 ({name.partition('/')[0]}" in folder.notes.replace(f"{folder.path}/", "")
        assert "a.csv" not in folder.notes


def test_an_empty_list_is_reported(folder):
    photos(folder, "a")
    folder.write("val.txt", "")
    folder.read()
    assert "Lists of images that are empty: 1" in folder.warnings


def test_a_list_beside_a_coco_file_is_named(folder):
    folder.coco("a.json", [{}])
    folder.write("val.txt", "a.jpg")
    folder.read()
    assert "val.txt" in folder.warnings


def test_a_listed_image_does_not_take_its_namesakes_along(folder):
    photos(folder, "a/cam/0", "b/cam/0", "other/0")
    folder.write("val.txt", "/far/away/a/cam/0.jpg")
    folder.write("train.txt", "b/cam/0.jpg")
    found = {split: [i.source_id for i in images] for split, images in folder.read().items()}
    assert found == {"train": ["b/cam/0.jpg"], "val": ["a/cam/0.jpg"]}
    assert "in no split: 1" in folder.warnings


def test_a_linked_folder_is_reported(folder):
    photos(folder, "batch/a", "batch/b")
    try:
        (folder.path / "latest").symlink_to("batch", target_is_directory=True)
    except OSError:
        pytest.skip("This system does not allow links.")
    digests = [image.digest for image in folder.read()["train"]]
    assert digests[:2] == digests[2:] and digests[0] != digests[1]
    assert "through a link: 2" in folder.warnings


def test_a_photo_in_two_splits_is_reported_whatever_its_name(folder):
    photos(folder, "train/a", "train/b")
    photos(folder, "test/c")
    folder.read()
    (warning,) = folder.warnings.replace("\\", "/").splitlines()
    assert "another split" in warning
    assert "1 (train/a.jpg in train and test/c.jpg in test)" in warning


def test_roboflows_versions_of_a_photo_in_two_splits_are_reported(folder):
    photos(folder, "train/a_jpg.rf.01", "train/a_jpg.rf.02", "valid/a_jpg.rf.03", "valid/b.rf.04")
    folder.read()
    (warning,) = folder.warnings.splitlines()
    assert "versions of a photo in another split: 1" in warning


def drawn(images, seed=0):
    lottery = splits.Lottery(seed)
    for name, digest in images:
        lottery.enter("", name, ["cat"], digest)
    count = lottery.draw([""], 0.3)
    names = {name for name, _ in images if lottery.is_drawn(name)}
    assert len(names) == count < len(images)
    return names


@given(st.lists(st.integers(0, 9), min_size=2, max_size=30), st.integers())
def test_the_draw_never_separates_copies_in_any_order(contents, seed):
    images = [(f"{n // 2}.rf.{n}.jpg", bytes([content])) for n, content in enumerate(contents)]
    names = drawn(images, seed)
    assert names == drawn(images[::-1], seed)
    assert not {d for n, d in images if n in names} & {d for n, d in images if n not in names}


def test_the_draw_of_a_set_without_copies_never_changes():
    names = drawn([(f"{number}.jpg", bytes([number])) for number in range(10)])
    assert names == {"9.jpg", "7.jpg", "4.jpg"}
