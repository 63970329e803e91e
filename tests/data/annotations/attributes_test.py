import math

import pytest

CAT = ("cat", 0.1, 0.1, 0.8, 0.5)
PLANK = "<bndbox><xmin>70</xmin><ymin>40</ymin><xmax>130</xmax><ymax>60</ymax></bndbox>"
STANDING = ("cat", 0.2, 0.45, 0.8, 0.55)
HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax,"
ROW = "a.jpg,200,100,cat,20,10,100,80,"


def voc(folder, *objects):
    folder.image("a.jpg")
    inner = "".join(f"<object><name>cat</name>{item}</object>" for item in objects)
    folder.write("a.xml", f"<annotation><segmented>0</segmented>{inner}</annotation>")


def cvat(**attributes):
    pairs = (
        f"<attribute><name>{n}</name><value>{v}</value></attribute>" for n, v in attributes.items()
    )
    return f"<attributes>{''.join(pairs)}</attributes>"


@pytest.mark.parametrize(
    ("degrees", "box"),
    [
        (0.0, (40, 70, 60, 130)),
        (90.0, (20, 90, 80, 110)),
        (180, (40, 70, 60, 130)),
        # With sine 0.6 and cosine 0.8, a 60x20 plank spans 60x52.
        (360 - math.degrees(math.asin(0.6)), (24, 70, 76, 130)),
    ],
)
def test_a_box_encloses_cvats_turned_rectangle(new_folder, degrees, box):
    as_coco, as_voc = new_folder(), new_folder()
    as_coco.coco("a.json", [{"bbox": [70, 40, 60, 20], "attributes": {"rotation": degrees}}])
    voc(as_voc, PLANK + cvat(rotation=degrees))
    expected = ("cat", box[0] / 100, box[1] / 200, box[2] / 100, box[3] / 200)
    assert as_coco.boxes() == as_voc.boxes() == [expected]
    assert ("rotation" in as_coco.notes) == bool(degrees)


def test_the_box_of_a_shape_is_not_turned_again(folder):
    shape = {"segmentation": [[20, 10, 100, 10, 100, 80]], "attributes": {"rotation": 30}}
    folder.coco("a.json", [shape])
    assert folder.boxes() == [CAT]
    assert "`rotation` (1)" in folder.notes


def test_rolabelimg_turns_in_radians(folder):
    tags = f"<cx>100</cx><cy>50</cy><w>60</w><h>20</h><angle>{math.pi / 2}</angle>"
    voc(folder, f"<robndbox>{tags}</robndbox>")
    assert folder.boxes() == [STANDING]


def test_an_angle_of_unknown_meaning_is_a_warning(folder):
    folder.write("a.csv", f"{HEADER}Angle\n{ROW}0.0\n{ROW}45\n")
    assert folder.boxes() == [CAT, CAT]
    assert "pivot are unknown: 1 (`Angle` in" in folder.warnings and "a.csv:3" in folder.warnings


def test_objects_marked_ignore_do_not_train_in_any_format(new_folder):
    sets = as_coco, as_voc, as_csv = new_folder(), new_folder(), new_folder()
    as_coco.coco("a.json", [{"ignore": 0}, {"ignore": True}])
    voc(as_voc, PLANK, PLANK + "<ignore>1</ignore>")
    as_csv.write("a.csv", f"{HEADER}ignore\n{ROW}False\n{ROW}TRUE\n")
    for folder in sets:
        assert len(folder.boxes()) == 1
        assert "marked `ignore`: 1" in folder.warnings


def test_flags_count_wherever_a_tool_puts_them(new_folder):
    as_coco, as_voc = new_folder(), new_folder()
    as_coco.coco("a.json", [{"iscrowd": 1, "ignore": 1, "attributes": {"difficult": True}}])
    voc(as_voc, PLANK + "<difficult>1</difficult>" + cvat(is_crowd=True))
    for folder in (as_coco, as_voc):
        (item,) = folder.read()["train"][0].objects
        assert (item.is_crowd, item.difficult, item.truncated) == (True, True, False)


def test_fields_with_a_value_and_no_effect_are_named(new_folder):
    as_coco, as_voc, as_csv = new_folder(), new_folder(), new_folder()
    as_coco.coco("a.json", [{"score": 0.2, "attributes": {"occluded": False, "age": "old"}}] * 2)
    as_coco.read()
    assert "not used: `score` (2), `age` (2)." in as_coco.notes
    voc(as_voc, PLANK + "<occluded>1</occluded><actions><jumping>0</jumping></actions>" + cvat(a=3))
    as_voc.read()
    assert "not used: `occluded` (1), `a` (1)." in as_voc.notes
    as_csv.write("a.csv", f"{HEADER}IsDepiction,difficult,split,note\n{ROW}1,x,fold2,\n")
    as_csv.read()
    assert "not used: `split: fold2` (1), `IsDepiction` (1), `difficult: x` (1)." in as_csv.notes


def test_a_no_that_speaks_against_an_object_is_named(new_folder):
    as_coco, as_voc, as_csv = new_folder(), new_folder(), new_folder()
    as_coco.coco("a.json", [{"is_valid": False, "occluded": False, "score": None}])
    voc(as_voc, PLANK + cvat(visible="false", occluded="false"))
    as_csv.write("a.csv", f"{HEADER}Confidence,IsOccluded\n{ROW}0,0\n")
    named = {as_coco: "is_valid: False", as_voc: "visible: false", as_csv: "Confidence: 0"}
    for folder, field in named.items():
        folder.read()
        assert f"not used: `{field}` (1)." in folder.notes


def test_xml_attributes_count_as_tags_do(folder):
    voc(folder, PLANK.replace("<bndbox>", '<bndbox angle="30">'))
    path = folder.path / "a.xml"
    path.write_text(path.read_text().replace("<object>", '<object difficult="1" track="7">'))
    ((image,),) = folder.read().values()
    assert image.objects[0].difficult
    assert "`angle` in" in folder.warnings and "`track` (1)" in folder.notes
