import pytest

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
ROW = "a.jpg,2000,1000,cat,200,100,1000,800\n"
CAT = ("cat", 0.1, 0.1, 0.8, 0.5)
SEMICOLONS = HEADER.replace(",", ";")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROW,
        (HEADER + ROW).replace("\n", "\r"),
        (HEADER + ROW).replace(",", "\t"),
        (HEADER + ROW).replace(",", ", "),
        SEMICOLONS + "a.jpg;2000;1000;cat;200,0;100,0;1000,00;800\n",
        SEMICOLONS + "a.jpg;2.000;1.000;cat;200;100;1.000;800\n",
        SEMICOLONS + "a.jpg;2\xa0000;1\xa0000;cat;200;100;1\xa0000,0;800\n",
        HEADER + 'a.jpg,"2,000","1,000",cat,200,100,"1,000",800\n',
        HEADER + "a.jpg,2000.000,1000.000,cat,200.000,100.000,1000.000,800.000\n",
        'sep=,\n"Labels\n\n' + HEADER + ",px,px,,px,px,px,px\n,,,\n" + ROW + "Total,1,1,,2,1,3,8",
        HEADER + HEADER + ROW,
        ",Y Max,X_MAX,YMin,XMin,Label,Image Name,Note\n0,800,1000,100,200,cat,a.jpg,\n",
        HEADER + ROW.replace("a.jpg", r"D:\data\A.JPG"),
        HEADER + ROW.replace("2000,1000", "0,"),
        "image,label,x_center,y_center,w,h\na,cat,600,450,800,700\n",
        "image,label,left,top,width,height\na.jpg,cat,200,100,800,700\n",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,0.1,0.5,0.1,0.8\n",
        "a.jpg,200,100,1000,800,cat\n",
    ],
)
def test_every_way_of_saving_gives_the_same_box(folder, text):
    folder.image("a.jpg", (2000, 1000))
    folder.write("boxes.CSV", text)
    assert folder.boxes() == folder.boxes("boxes.CSV") == [CAT]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_give_the_same_names(folder, encoding):
    folder.write("boxes.csv", HEADER + ROW.replace("cat", "Fußgänger"), encoding)
    assert folder.boxes() == [("Fußgänger", *CAT[1:])]


def test_rows_of_one_image_need_not_be_together(folder):
    folder.write("boxes.csv", HEADER + ROW + "b.jpg,2000,1000,,,,,\n" + ROW)
    images = folder.read()["train"]
    assert [(image.name, len(image.objects)) for image in images] == [("a.jpg", 2), ("b.jpg", 0)]


def test_a_split_column_and_flags(folder):
    rows = "a.jpg,cat,2,2,5,5,TRAIN,0\nb.jpg,cat,2,2,5,5,validation,1\n"
    folder.write("boxes.csv", "file,class,x1,y1,x2,y2,split,is_crowd\n" + rows)
    crowds = {split: images[0].objects[0].is_crowd for split, images in folder.read().items()}
    assert crowds == {"train": False, "val": True}


def test_each_table_takes_the_images_of_its_own_split(folder):
    for split in ("train", "test"):
        folder.image(f"images/{split}/a.jpg", (2000, 1000))
        folder.write(f"data/{split}_labels.csv", HEADER + ROW)
    for source in ("", "data"):
        found = folder.read(source)
        assert [images[0].content.parent.name for images in found.values()] == ["train", "test"]


def test_two_images_that_fit_equally_are_named(folder):
    folder.image("one/a.jpg", colour="red")
    folder.image("two/a.jpg", colour="blue")
    folder.write("boxes.csv", HEADER + ROW)
    assert "Two different images fit" in folder.errors()
    assert folder.read(images=folder.path / "two")["train"][0].content.parent.name == "two"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "No image is annotated"),
        (HEADER.replace(",xmax", ""), "a column for xmax"),
        (HEADER.replace("width", "xmin"), "several columns named 'xmin'"),
        (HEADER + ROW.replace("200,", "200,5,"), "boxes.csv:2: The row has 9 cells"),
        (HEADER + ROW + ROW[:24], "boxes.csv:3: The row has 6 cells"),
        (HEADER + ROW.replace("200,", "#REF!,"), "boxes.csv:2: `xmin` is '#REF!'"),
        (HEADER + ROW.replace("cat", '"cat') + ROW, "boxes.csv:2: The row cannot be read"),
        (HEADER + ROW.replace("a.jpg", ""), "file name is empty"),
        (HEADER + ROW + ROW.replace("2000", "640"), "2000x1000 and 640x1000"),
        ("file;class;x1;y1;x2;y2\na.jpg;cat;1;2;1,250;8\n", "1,250 could be 1250 or 1.25"),
    ],
)
def test_faults_are_named(folder, text, message):
    folder.write("boxes.csv", text)
    assert message in folder.errors("boxes.csv")


def test_semicolons_that_a_spreadsheet_padded_rows_with_are_no_part_of_a_value(folder):
    header = "filename,width,height,xmin,ymin,xmax,ymax,class;;\n"
    folder.write("boxes.csv", header + "a.jpg,2000,1000,200,100,1000,800,cat;;\n;;\n")
    assert folder.boxes() == [CAT]


def test_the_image_size_never_stands_in_for_misspelt_corners(folder):
    folder.write("boxes.csv", HEADER.replace("max", "mx") + ROW)
    assert "a column for xmax, ymax" in folder.errors("boxes.csv")


def test_joined_tables_must_have_the_same_columns(folder):
    folder.write("boxes.csv", HEADER + ROW + "\ufeff" + HEADER.upper() + ROW)
    assert folder.boxes() == [CAT, CAT]
    folder.write("boxes.csv", HEADER + ROW + HEADER.replace("ymin,xmax", "xmax,ymin") + ROW)
    assert "boxes.csv:3: This second header" in folder.errors()


def test_a_table_of_boxes_without_a_header_is_not_passed_over_in_silence(folder):
    folder.write("boxes.csv", HEADER + ROW)
    folder.write("more.csv", ROW.replace("a.jpg", "b.jpg"))
    assert folder.boxes() == [CAT]
    assert "passed over: 1" in folder.warnings and "more.csv" in folder.warnings


def test_an_unknown_split_does_not_train_in_silence(folder):
    rows = "a.jpg,cat,2,2,5,5,train\nb.jpg,cat,2,2,5,5,holdout\n"
    folder.write("boxes.csv", "file,class,x1,y1,x2,y2,split\n" + rows)
    assert folder.names() == {"train": ["a.jpg", "b.jpg"]}
    assert "count as training data too: 1" in folder.warnings


def test_rows_without_a_split_stay_with_their_image(folder):
    folder.image("a.jpg", (2000, 1000))
    folder.image("b.jpg", (2000, 1000))
    folder.write("boxes.csv", f"split,{HEADER}val,{ROW},{ROW}train,{ROW.replace('a.jpg', 'b.jpg')}")
    folder.write("all.csv", HEADER + ROW * 3)
    assert len(folder.read()["val"][0].objects) == 2
    assert "file of no split were not used" in folder.notes and "all.csv" in folder.notes
