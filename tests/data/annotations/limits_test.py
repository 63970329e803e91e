import cProfile
import errno
import pstats
import random
import re
import tempfile
import time

import pytest

from object_detection.core.errors import InputError, RunError
from object_detection.core.findings import Findings
from object_detection.data import annotations
from object_detection.data.annotations import gathering, limits

LINE = "0 0.5 0.5 0.2 0.2\n"
HEADER, ROW = "filename,class,xmin,ymin,xmax,ymax\n", "a.jpg,cat,5,5,30,30\n"
ALIASES = "a0: &a0 [x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


def timed_survey(folder):
    start = time.process_time()
    return annotations.survey(folder.path), time.process_time() - start


HOSTILE = {
    "aliases": ("data.yaml", "names: [a]\n" + ALIASES + "nc: *a12", "aliases written out"),
    "blank lines": ("data.yaml", "\n" * 60_000 + "names: [a]", ""),
    "values": ("data.yaml", "names: [" + "a," * 400_000, "more than 30,000 values"),
    "commas": ("other.yaml", "," * 60_000, ""),
    "long path": ("data.yaml", "names: [a]\ntrain: " + "images/" * 9000, "over the limit"),
    "keypoints": ("data.yaml", "names: [a]\nkpt_shape: [99999, 3]", "up to 10,000"),
    "escape": ("data.yaml", 'names: ["\\UFFFFFFFF"]', "YAML is broken"),
    "spaces": ("train.txt", ("a" + " " * 4000 + "b\n") * 200, ""),
    "objects": ("a.txt", LINE * 500_000, "more than 50,000 objects"),
    "brackets": ("a.csv", ("(" * 20_000 + "\n") * 50 + "xmin", ""),
    "outline": ("a.txt", "0" + " 0 0 1 1 1 0" * 20_000, "outline is longer"),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_files_are_answered_at_once(folder, case):
    name, text, message = HOSTILE[case]
    folder.image("a.jpg")
    folder.write("a.txt", LINE)
    folder.write(name, text)
    survey, seconds = timed_survey(folder)
    assert seconds < 5
    assert survey.findings.ok == (not message)
    assert message in "".join(map(str, survey.findings.errors))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", HEADER + ROW * 9 + '"'),
        ("a.json", '{"annotations": [' + '{"image_id": 1, "category_id": 1},' * 9),
        ("a.xml", "<annotation>" + "<object/>" * 9),
    ],
    ids=["csv", "coco", "voc"],
)
def test_too_many_objects_stop_the_reading_before_the_files_broken_end(
    folder, monkeypatch, name, text
):
    monkeypatch.setattr(limits, "MAX_OBJECTS", 3)
    folder.write(name, text)
    assert "more than 3 objects" in folder.errors(name)


def test_links_that_multiply_are_refused(folder):
    for level in range(25):
        path = folder.write(f"{level}/a.txt", LINE).parent
        try:
            for name in "ab":
                (path / name).symlink_to(f"../{level + 1}", target_is_directory=True)
        except OSError:
            pytest.skip("This system does not allow links.")
    assert "more than 100 ways" in folder.errors("0")


@pytest.mark.parametrize("kind", ["voc", "yolo", "csv"])
def test_work_is_linear_in_folders_whose_frames_share_names(new_folder, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_NAMESAKES", 5)

    def calls(clips):
        folder = new_folder()
        for clip in range(clips):
            folder.image(f"frames/clip{clip}/0.jpg", (40, 40))
            if kind == "voc":
                folder.voc(f"voc/clip{clip}/0.xml")
            elif kind == "yolo":
                folder.write(f"yolo/clip{clip}/0.txt", LINE)
            else:
                folder.write(f"csv/clip{clip}/a.csv", HEADER + ROW.replace("a.jpg", "0.jpg"))
        with cProfile.Profile() as profile:
            survey = annotations.survey(folder.path)
        assert survey.findings.ok and survey.images == clips
        assert not any("not found" in warning for warning in survey.findings.warnings)
        return pstats.Stats(profile).total_calls

    calls(1)  # Pillow imports its readers.
    assert calls(80) < 8.5 * calls(10)


def test_a_full_temporary_folder_is_named_and_small_tables_need_none(folder, monkeypatch):
    def full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    folder.write("a.csv", HEADER + ROW * 9)
    assert len(folder.boxes()) == 9
    monkeypatch.setattr(gathering, "_BYTES_IN_MEMORY", 100)
    with pytest.raises(RunError, match="TMPDIR"):
        folder.read()


SAMPLES = {
    "yolo": {
        "labels/a.txt": LINE + "1 .5 .5 .2 .2 .5 .5 2 .4 .4 1\n",
        "data.yaml": 'train: a.list\nx: &x [2, 3]\nkpt_shape: *x\nnames:\n  0: a\n  1: "b"\n',
        "a.list": "images/a.jpg 1\n",
    },
    "csv": {"a.csv": HEADER[:-1] + ",split,ignore\n" + 'a.jpg,"cat",5,5.5,30,30,val,0\n' * 2},
}
PIECES = [*"\n\r\t\0 ,;:\"'[]{}*&#%-.2", "nan", "1e999", "1,250", "\\U99999999", "²", "9" * 5000]


@pytest.mark.parametrize("kind", SAMPLES)
def test_mutated_files_give_findings_or_sound_boxes(folder, kind):
    folder.image("images/a.jpg")
    draw, with_boxes = random.Random(0), 0
    for _ in range(200):
        for name, text in SAMPLES[kind].items():
            words = re.split(r"(\W)", text)
            for _ in range(draw.randrange(3)):
                words[draw.randrange(len(words))] = draw.choice(PIECES)
            folder.write(name, "".join(words))
        try:
            found = annotations.read(folder.path, findings=Findings(), format=kind)
        except InputError:
            continue
        boxes = [o.box for images in found.values() for i in images if i.width for o in i.objects]
        assert all(0 <= y0 < y1 <= 1 and 0 <= x0 < x1 <= 1 for y0, x0, y1, x1 in boxes)
        with_boxes += bool(boxes)
    assert 20 < with_boxes < 200
