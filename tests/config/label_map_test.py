import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection.config import label_map, label_map_checks
from object_detection.config.text import text_files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings


@pytest.mark.parametrize(
    "text",
    [
        'item { id: 1 name: "cat" }\nitem { id: 2 name: "dog’s toy" }',
        "item { id: 1 name: 'cat' },\r\nitem { id: 2, name: 'dog’s toy', }",
        "item { name: “cat” id: 1 }\nitem { name: “dog’s toy” id: 2 }",
        'item { name: "cat” id: 1 } item { name: "dog’s toy” id: 2 }',
        "item { name: ‘cat’ id: 1 }\nitem { name: ‘dog’s toy’ id: 2 }",
        "item { name: 'cat’ id: 1 } item { name: 'dog’s toy’ id: 2 }",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_map_is_read_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "map.pbtxt").write_bytes(text.encode(encoding))
    assert label_map.load(tmp_path / "map.pbtxt").names == {1: "cat", 2: "dog’s toy"}


def test_curly_quotes_get_one_note_and_are_kept_inside_straight_ones():
    findings = Findings()
    text = "item { id: 1 name: “a” }\nitem { id: 2 name: “b” }\nitem { id: 3 name: 'the “c”, d' }"
    assert label_map.parse(text, "m", findings).names == {1: "a", 2: "b", 3: "the “c”, d"}
    assert findings.notes == ["m: curly quotes were read as straight ones (line 1, 2)."]


def test_case_and_outer_spaces_may_differ_where_one_name_fits():
    classes = label_map.from_names(["Cat", "dog", "DOG", "café"])
    texts = ["cat", "cat ", "dog", "DOG", "Dog", "cafe\u0301", "cats", ""]
    assert [classes.match(text) for text in texts] == [1, 1, 2, 3, None, 4, None, None]
    assert classes.nearest("cats") == "Cat"


def test_classes_from_zero_stop():
    with pytest.raises(InputError, match=r"(?s)'cat' has id 0.*add 1 to every id"):
        label_map.parse("item { id: 0 name: 'cat' } item { id: 1 name: 'dog' }")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("item { id: -1 name: 'a' }", "negative"), ("item { name: 'a' }", "no id"), ("", "no items")],
)
def test_impossible_maps_stop(text, expected):
    with pytest.raises(InputError, match=expected):
        label_map.parse(text)


def test_shared_ids_and_names_are_read_with_a_warning():
    findings = Findings()
    classes = label_map.parse(
        """item { id: 5 name: 'a' display_name: 'D' } item { id: 2 name: 'a' display_name: 'D' }
        item { id: 3 name: 'b' } item { id: 3 name: 'c' display_name: 'a' }""",
        findings=findings,
    )
    assert classes.ids_by_text == {"a": 3, "D": 2, "b": 3, "c": 3}
    assert classes.names == {2: "D", 3: "b", 5: "D"}
    shared_id, shared_name, shared_display_name, crossed = findings.warnings
    assert "'D' (ids 5, 2)" in shared_display_name and "'a' (ids 2, 3)" in crossed
    assert "'b', 'c' (id 3)" in shared_id
    assert "'a' (ids 5, 2)" in shared_name


def test_a_background_and_keypoints_may_have_id_zero():
    classes = label_map.parse(
        """item { id: 0 name: 'background' }
        item { id: 1 name: 'card' keypoints { id: 0 label: 'l' } keypoints { id: 1 label: 'r' } }"""
    )
    assert classes.names == {1: "card"}
    assert classes.keypoints("card") == {"l": 0, "r": 1}
    with pytest.raises(InputError, match="no class 'person'"):
        classes.keypoints("person")


@given(st.dictionaries(st.integers(1, 2**31 - 1), st.text(), min_size=1))
def test_any_names_load_back_equal(names):
    text = text_files.to_text(label_map.from_names(names).proto)
    assert label_map.parse(text, findings=Findings()).names == names


def test_a_class_above_num_classes_stops():
    classes = label_map.from_names({1: "car", 2: "person", 4: "cyclist"})
    assert label_map_checks.against_num_classes(classes, 4, {1, 4}) == Findings()
    (error,) = label_map_checks.against_num_classes(classes, 3, {1, 4}).errors
    assert "'cyclist' (id 4) could never be learned" in error.problem
    assert "num_classes: 4" in error.fix


def test_unused_classes_and_outputs_do_not_stop_a_run():
    classes = label_map.from_names(["car", "person"])
    subset = label_map_checks.against_num_classes(classes, 1, used_ids={1})
    assert subset.ok
    assert "'person' (id 2)" in subset.warnings[0]
    spare = label_map_checks.against_num_classes(classes, 90)
    assert (spare.errors, spare.warnings, len(spare.notes)) == ([], [], 1)


def test_maps_that_number_classes_differently_stop():
    train = label_map.from_names(["cat", "dog"])
    (error,) = label_map_checks.train_against_eval(
        train, label_map.from_names(["dog", "cat"])
    ).errors
    assert "'dog' is 2 in training and 1 here" in error.problem
    assert label_map_checks.train_against_eval(train, label_map.from_names(["Cat"])) == Findings()
    translated = label_map_checks.train_against_eval(train, label_map.from_names(["chat", "chien"]))
    assert translated.ok
    assert "id 1 is 'cat' in training and 'chat' here" in translated.warnings[0]


@pytest.mark.parametrize("text", ["cat\ndog\n", '{"1": "cat"}'])
def test_names_in_another_form_are_shown_the_form_of_an_item(text):
    with pytest.raises(InputError, match=r"(?s)no items.*item \{ id: 1"):
        label_map.parse(text)


def test_an_id_that_a_leading_zero_changes_gets_a_warning():
    findings = Findings()
    text = "item: [{ id: 007 name: 'a' }, { id: 010 name: 'b' }]"
    assert label_map.parse(text, findings=findings).names == {7: "a", 8: "b"}
    (warning,) = findings.warnings
    assert "`id: 010` is read as 8" in warning


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('item {\n id: 1\n name: "cat"\n id: 2\n name: "dog"\n}', r"line 4: .*1 \(line 2\) and 2"),
        ('item { id: 1 name: "cat" name: "dog" }', "'cat' .* and 'dog'"),
        ('item { id: 1 display_name: "cat" display_name: "dog" }', "'cat' .* and 'dog'"),
        ('item { id: 1 name: "a" keypoints { id: 0 label: "b" id: 1 } }', "its own `keypoints"),
        ("item { id: 1 name: “cat } item { id: 2 name: “dog” }", "never closed"),
    ],
)
def test_classes_that_would_merge_into_one_stop(text, expected):
    with pytest.raises(InputError, match=expected):
        label_map.parse(text)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ('name: "cat" name: "cat"', 'name: "dog"', "also set"),
        ('name: "cat"\n"kitten"', 'name: "dog"', "joined into one `name`"),
        ("name: 'men''s'", 'name: "dog"', "joined into one `name`"),
        (r'name: "pets\rat"', 'name: "dog"', r"invisible character: 'pets\rat'"),
        ('name: "cat"', 'name: "cat "', "look alike"),
        ('name: "caf\xe9"', 'name: "cafe\u0301"', "look alike"),
        ('name: "cat"', 'name: "b" display_name: "cat"', "'cat' (ids 1, 2)"),
        ('name: "a" display_name: "c"', 'name: "b" display_name: "c"', "share a display name"),
        ('name: " "', 'name: "dog"', "id 1 has no name"),
        ('name: "a" keypoints { label: "b" } keypoints { label: "c" }', 'name: "d"', "one hides"),
        ('name: "a" } item { id: 5000 name: "c"', 'name: "b"', "5,000, for only 3 classes"),
    ],
)
def test_items_that_may_not_mean_what_they_seem_to_get_one_warning(first, second, expected):
    findings = Findings()
    label_map.parse(f"item {{ id: 1 {first} }}\nitem {{ id: 2 {second} }}", findings=findings)
    (warning,) = findings.warnings
    assert expected in warning


def test_the_nearest_name_is_found_among_thousands():
    names = label_map.from_names([*(f"class {n}" for n in range(3000)), "raccoon"])
    assert names.nearest("racoon") == "raccoon"


def test_a_map_with_shared_ids_and_names_agrees_with_its_copy():
    text = "item { id: 4 name: 'a' } item { id: 4 name: 'b' } item { id: 5 name: 'b' }"
    assert label_map_checks.train_against_eval(label_map.parse(text), label_map.parse(text)).ok
