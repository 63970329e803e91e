import pytest

from object_detection.utils import label_map_util


@pytest.fixture
def path(tmp_path):
    (tmp_path / "map.pbtxt").write_text(
        """item { id: 4 name: '/m/1' display_name: 'person' keypoints { id: 0 label: 'nose' } }
        item { id: 1 name: 'cat' frequency: RARE instance_count: 7 }
        item { id: 1 name: 'kitten' }"""
    )
    return str(tmp_path / "map.pbtxt")


def test_the_dict_comes_from_a_path_or_a_proto(path):
    expected = {"/m/1": 4, "cat": 1, "kitten": 1}
    proto = label_map_util.load_labelmap(path)
    assert label_map_util.get_label_map_dict(path) == expected
    assert label_map_util.get_label_map_dict(proto, use_display_name=True)["person"] == 4
    filled = label_map_util.get_label_map_dict(proto, fill_in_gaps_and_background=True)
    assert filled == expected | {"background": 0, "2": 2, "3": 3}
    proto.item[0].id = 0
    with pytest.raises(ValueError, match="id 0"):
        label_map_util.get_label_map_dict(proto)


def test_categories(path):
    person = {"id": 4, "name": "person", "keypoints": {"nose": 0}}
    cat = {"id": 1, "name": "cat", "frequency": "r", "instance_count": 7}
    assert label_map_util.create_categories_from_labelmap(path) == [person, cat]
    assert label_map_util.create_category_index_from_labelmap(path) == {4: person, 1: cat}
    assert label_map_util.create_category_index_from_labelmap(path, False)[4]["name"] == "/m/1"
    proto = label_map_util.load_labelmap(path)
    assert label_map_util.get_max_label_map_index(proto) == 4
    assert label_map_util.convert_label_map_to_categories(proto, max_num_classes=3) == [cat]


def test_categories_without_a_map():
    categories = label_map_util.convert_label_map_to_categories(None, 2)
    assert categories == [{"id": 1, "name": "category_1"}, {"id": 2, "name": "category_2"}]
    assert label_map_util.create_class_agnostic_category_index() == {1: {"id": 1, "name": "object"}}


def test_no_class_is_lost_from_the_dict(tmp_path):
    path = tmp_path / "map.pbtxt"
    path.write_text('item { id: 1 name: "2" } item { id: 3 display_name: "b" }')
    for use_display_name in (False, True):
        assert label_map_util.get_label_map_dict(path, use_display_name) == {"2": 1, "b": 3}
    assert label_map_util.get_label_map_dict(path, fill_in_gaps_and_background=True)["2"] == 1
