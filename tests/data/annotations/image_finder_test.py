import pytest

HEADER = "filename,class,xmin,ymin,xmax,ymax\n"
BOX = "0 0.5 0.5 0.2 0.2"


def table(*names):
    return HEADER + "".join(f"{name},cat,5,5,30,30\n" for name in names)


def labelled(folder, **options):
    """The paths of the images that have objects."""
    return sorted(
        image.content.relative_to(folder.path).as_posix()
        for images in folder.read(skip_bad_images=True, **options).values()
        for image in images
        if image.objects
    )


def write(folder, images, annotations):
    for name in images.split():
        folder.image(name)
    for name, content in annotations.items():
        if name.endswith(".xml"):
            folder.voc(name, filename=content)
        elif name.endswith(".json"):
            folder.coco(name, [{"image_id": n + 1} for n in range(len(content))], content)
        else:
            folder.write(name, content)


@pytest.mark.parametrize(
    ("images", "annotations"),
    [
        (
            "images/cam1/0.jpg images/cam2/1.jpg",
            {"labels/cam2/0.txt": BOX, "labels/cam2/1.txt": BOX},
        ),
        (
            "images/cam1/0.jpg images/cam1/1.jpg",
            {"labels/cam2/0.txt": BOX, "labels/cam1/1.txt": BOX},
        ),
        ("cam1/frames/0.jpg cam2/frames/1.jpg", {"cam2/voc/0.xml": "0.jpg", "cam2/voc/1.xml": ""}),
        ("cam1/0.jpg cam2/1.jpg", {"a.csv": table("cam2/0.jpg", "cam2/1.jpg")}),
        ("cam1/0.jpg cam2/1.jpg", {"a.csv": table(r"D:\cam2\0.jpg", r"D:\cam2\1.jpg")}),
        ("cam1/0.jpg cam1/1.jpg", {"a.csv": table("cam2/0.jpg", "cam1/1.jpg")}),
        ("train/0.jpg train/1.jpg", {"a.csv": table("val/0.jpg", "train/1.jpg")}),
        ("a/cam/0.jpg b/cam/1.jpg", {"a.json": ["b/cam/0.jpg", "b/cam/1.jpg"]}),
        ("cam1/0.jpg cam2/1.jpg", {"cam2/a.csv": table("0.jpg", "1.jpg")}),
        ("images/a/0.jpg images/b/1.jpg", {"annotations/instances_b.json": ["0.jpg", "1.jpg"]}),
    ],
)
def test_boxes_never_move_to_another_folders_image(folder, images, annotations):
    write(folder, images, annotations)
    assert "not found" in folder.errors()
    assert labelled(folder) == [images.split()[1]]


@pytest.mark.parametrize(
    ("images", "annotations"),
    [
        ("frames/a/0.jpg frames/b/0.jpg", {"voc/a/0.xml": "", "voc/b/0.xml": ""}),
        ("a/frames/0.jpg b/frames/0.jpg", {"a/voc/0.xml": "", "b/voc/0.xml": ""}),
        ("images/train/0.jpg images/val/1.jpg", {"labels/0.txt": BOX, "labels/1.txt": BOX}),
        ("train/0.jpg train/1.jpg", {"train.csv": table("0.jpg"), "val.csv": table("1.jpg")}),
        (
            "train/0.jpg val/1.jpg",
            {"train.csv": table("x/0.jpg"), "val.csv": table("/train/1.jpg")},
        ),
        ("images/0.jpg", {"a.json": ["/data/upload/3/0.jpg"]}),
        (
            "images/a/0.jpg images/b/0.jpg",
            {f"annotations/instances_{n}.json": ["0.jpg"] for n in "ab"},
        ),
    ],
)
def test_images_are_found_where_no_folder_name_speaks_against_it(folder, images, annotations):
    write(folder, images, annotations)
    assert labelled(folder) == images.split()


@pytest.mark.parametrize("tag", ["<folder>cam2</folder>", r"<path>D:\cam2\0.jpg</path>"])
def test_the_folder_that_an_xml_file_names_decides(folder, tag):
    write(folder, "cam1/0.jpg cam2/0.jpg cam2/1.jpg", {})
    text = folder.voc("Annotations/0.xml", filename="0.jpg").read_text()
    folder.write("Annotations/0.xml", text.replace("<filename>", tag + "<filename>"))
    assert labelled(folder) == ["cam2/0.jpg"]
    (folder.path / "cam2/0.jpg").unlink()
    assert not folder.read()["train"][0].content


def test_stray_files_do_not_rule_a_folder_out(folder):
    write(folder, "frames/0.jpg yolo/preview.jpg", {"yolo/0.txt": BOX, "frames/README.txt": "Hi"})
    assert labelled(folder) == ["frames/0.jpg"]


def test_a_folder_of_another_machine_with_another_name_is_reported(folder):
    write(folder, "frames/0.jpg", {"a.csv": table(r"D:\camera\0.jpg")})
    assert labelled(folder) == ["frames/0.jpg"]
    assert "folder of another name than the written one: 1" in folder.warnings


def test_boxes_never_move_to_another_image_of_the_same_stem(folder):
    write(folder, "0.jpg", {"a.csv": table("0.jpg", "0.png")})
    assert "0.jpg and 0.png are different images" in folder.errors()


@pytest.mark.parametrize(
    "annotations",
    [
        {"labels/caf%C3%A9%201.txt": BOX},
        {"Annotations/caf%C3%A9%201.xml": "caf%C3%A9%201.jpg"},
        {"a.csv": table("caf%C3%A9%201.jpg")},
        {"a.json": ["/data/local-files/?d=photos%5Ccaf%C3%A9%201.jpg"]},
    ],
)
def test_names_that_are_written_as_in_a_url_find_their_image(folder, annotations):
    folder.image("images/café 1.jpg")
    write(folder, "", annotations)
    assert labelled(folder) == ["images/café 1.jpg"]
    assert folder.names() == {"train": ["café 1.jpg"]}


def test_a_real_percent_sign_comes_first(folder):
    write(folder, "a%41.jpg aA.jpg", {"a.csv": table("a%41.jpg")})
    assert labelled(folder) == ["a%41.jpg"]
    assert "no annotation names them: 1" in folder.notes
