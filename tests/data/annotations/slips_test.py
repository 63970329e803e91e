import io

import pytest
from PIL import Image

from object_detection.data import annotations, drawn
from object_detection.data.annotations import slips
from object_detection.data.annotations.tally import Tally


@pytest.mark.parametrize(
    ("counts", "is_flagged"),
    [
        ({"queen": 40, "quen": 2}, True),
        ({"queen": 40, "qeuen": 1}, True),
        ({"dog": 40, "dgo": 1}, True),
        ({"penguin": 9, "penguins": 2}, True),
        ({"queen": 40, "quen": 20}, False),
        ({"car": 400, "cat": 2}, False),
        ({"class 10": 40, "class 11": 2}, False),
        ({"10H": 40, "10S": 2}, False),
        ({"helmet": 90, "no helmet": 2}, False),
    ],
)
def test_a_rare_name_that_is_nearly_anothers(counts, is_flagged):
    assert bool(slips.misspelled_classes(counts)) == is_flagged


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (("cat", (0.21, 0.2, 0.6, 0.6)), "double another of their class: 1 (cat in a.jpg)"),
        (("dog", (0.19, 0.2, 0.6, 0.6)), "lie on one of another class: 1 (cat and dog in a.jpg)"),
        (("cat", (0.2, 0.25, 0.6, 0.65)), None),
    ],
)
def test_doubled_boxes(other, words):
    boxes = [("cat", (0.2, 0.2, 0.6, 0.6)), ("cat", (0.2, 0.7, 0.6, 0.9)), other]
    objects, tally = tuple(annotations.AnnotatedObject(*box) for box in boxes), Tally()
    slips.report_doubled_boxes(annotations.AnnotatedImage("a.jpg", 9, 9, objects), tally)
    assert [words in warning for warning in tally.summary().warnings] == [True] * bool(words)


def test_a_photo_that_was_resized_and_saved_again_is_known_in_another_split(tmp_path):
    scenes = [Image.open(io.BytesIO(s.content)) for s in drawn.images(8, size=(300, 400))]
    photos = {"train": scenes[:6], "test": [*scenes[6:], scenes[2].resize((240, 180))]}
    for split, pictures in photos.items():
        for number, picture in enumerate(pictures):
            picture.save(tmp_path / f"{split}{number}.jpg", quality=60 if split == "test" else 90)
        lines = (f"{split}{number}.jpg,5,5,50,50,cat\n" for number in range(len(pictures)))
        (tmp_path / f"{split}.csv").write_text("".join(lines))
    (warning,) = annotations.survey(tmp_path).findings.warnings
    assert "saved again: 1 (test2.jpg in test and train2.jpg in train)" in warning
