"""The inference API, and the `predict` command over it."""

import contextlib
import json
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from object_detection import inference
from object_detection.inference import prediction, prediction_files
from object_detection.outputs import ledger


@pytest.fixture(scope="module")
def model_path(exported):
    return exported("tflite")["path"]


@pytest.fixture(scope="module")
def model(model_path):
    return inference.load(model_path)


def best_box(entries, **wanted):
    own = [entry for entry in entries if wanted.items() <= entry.items()]
    x, y, width, height = max(own, key=lambda entry: entry["score"])["bbox"]
    return [y, x, y + height, x + width]


def test_a_result_has_pixels_names_and_a_drawing(trained_run, scene):
    result = inference.load(trained_run).detect(scene.pixels, threshold=0.3)
    assert result.class_names[0] == scene.name and result.scores.min() >= 0.3
    np.testing.assert_allclose(result.boxes[0], scene.box, atol=8)
    assert (np.asarray(result.draw()) != scene.pixels).any() and (
        result.image == scene.pixels
    ).all()


def test_every_kind_of_image_gives_the_same(model, scene, tmp_path):
    picture, exif = Image.fromarray(scene.pixels), Image.Exif()
    exif[0x0112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    expected = model.detect(scene.pixels, 0)
    with Image.open(tmp_path / "turned.png") as turned:
        kinds = [picture.convert("RGBA"), np.float64(scene.pixels), tmp_path / "turned.png", turned]
        for image in kinds:
            np.testing.assert_array_equal(model.detect(image, 0).boxes, expected.boxes)
    grey = scene.pixels[..., 0]
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    np.testing.assert_array_equal(
        model.detect(tmp_path / "deep.png").image, model.detect(grey).image
    )
    nothing = model.detect(scene.pixels, 1)
    assert len(nothing) == 0 and (np.asarray(nothing.draw()) == scene.pixels).all()


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (np.full((8, 8, 3), 0.5), {}, "0..255"),
        (np.zeros((1, 8, 8, 3), np.uint8), {}, "shape"),
        (["a.jpg"], {}, "no such file"),
        ([["b.jpg"], "a.jpg"], {}, "a further list of images"),
        (np.array(["a.jpg"]), {}, "holds str values"),
        (None, {}, "type NoneType is not an image"),
        ("absent.jpg", {}, "no such file"),
        (np.zeros((8, 8, 3), np.uint8), {"threshold": 50}, "0..1"),
        (np.zeros((8, 8, 3), np.uint8), {"tile": 3}, "too small"),
    ],
)
def test_bad_arguments_are_named(model, image, options, words):
    with pytest.raises(ValueError, match=words):
        model.detect(image, **options)


def test_predict_draws_folders_and_videos(model_path, command, scene, tmp_path):
    (tmp_path / "in/deeper").mkdir(parents=True)
    for name in ("a.jpg", "deeper/ä.bmp"):
        Image.fromarray(scene.pixels).save(tmp_path / "in" / name)
    writer = cv2.VideoWriter(
        str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (96, 96)
    )
    for frame in (scene.pixels, scene.pixels[:, ::-1]):
        writer.write(frame[..., ::-1].copy())
    writer.release()
    out = tmp_path / "in/found"
    arguments = [model_path, tmp_path / "in", tmp_path / "clip.avi", "--out", out]
    for _ in range(2):  # The second time, the first one's pictures lie among the sources.
        line = command("predict", *arguments, "--threshold", 0.2)
        assert (line["images"], line["frames"]) == (2, 2)

    entries = json.loads((out / "detections.json").read_text())
    assert {entry["image_id"] for entry in entries} == {1, 2, 3, 4}
    assert entries[0]["category_name"] == scene.name and "frame" not in entries[0]
    np.testing.assert_allclose(best_box(entries, file_name="deeper/ä.bmp"), scene.box, atol=8)
    top, left, bottom, right = scene.box
    mirrored = best_box(entries, file_name="clip.avi", frame=1)
    np.testing.assert_allclose(mirrored, [top, 96 - right, bottom, 96 - left], atol=8)
    assert (np.asarray(Image.open(out / "deeper/ä.png")) != scene.pixels).any()
    video = cv2.VideoCapture(str(out / "clip.mp4"))
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (2, 5)
    video.release()


def test_a_transport_stream_is_a_video(model_path, command, scene, tmp_path):
    (tmp_path / "in").mkdir()
    writer = cv2.VideoWriter(
        str(tmp_path / "in/b.ts"), cv2.VideoWriter.fourcc(*"mpg2"), 25, (96, 96)
    )
    for _ in range(6):
        writer.write(scene.pixels)
    writer.release()
    assert command("predict", model_path, tmp_path / "in", "--out", tmp_path / "out")["frames"] == 6


def test_tiles_find_what_is_too_small_in_the_whole(
    trained_run, model_path, command, scene, tmp_path
):
    large = np.full((480, 480, 3), 55, np.uint8)
    large[200:296, 300:396] = scene.pixels
    Image.fromarray(large).save(tmp_path / "large.png")
    box = scene.box + [200, 300, 200, 300]
    flags = ["--out", tmp_path / "out", "--threshold", 0, "--tile", 96]
    entries = json.loads(
        Path(command("predict", model_path, tmp_path / "large.png", *flags)["path"]).read_text()
    )
    np.testing.assert_allclose(best_box(entries), box, atol=8)

    tiling = ["--set", "model.tiling.height=96", "--set", "model.tiling.width=96"]
    tiled = inference.load(
        command("export", trained_run, "--out", tmp_path / "tiled", *tiling)["path"]
    )
    np.testing.assert_allclose(tiled.detect(large, 0).boxes[0], box, atol=8)
    assert np.abs(tiled.detect(large, 0, tile=0).boxes - box).max(axis=1).min() > 20


def test_unreadable_files_are_named_and_the_rest_is_done(model_path, refusal, scene, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("broken.jpg", "broken.mp4"):
        (tmp_path / "in" / name).write_text("not a picture")
    Image.fromarray(scene.pixels).save(tmp_path / "in/sound.png")
    message = refusal("predict", model_path, tmp_path / "in", "--out", tmp_path / "out")
    assert all(name in message.splitlines()[-1] for name in ("broken.jpg", "broken.mp4"))
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        ledger.NAME,
        "detections.json",
        "sound.png",
    ]


def test_sources_are_never_written_over(tmp_path):
    for name in ("a/x.jpg", "a/b/x.jpg", "c/X.jpg", "c/b/x.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)

    def targets(*sources, out):
        plan = prediction_files.plan(
            [str(tmp_path / name) for name in sources], str(tmp_path / out)
        )
        return [f"{out}/{item.target.as_posix()}" for item in plan.items]

    assert targets("a", "c/X.jpg", out="new") == ["new/x.jpg", "new/b/x.jpg", "new/X_2.jpg"]
    for sources, out in [
        (["a"], "a"),
        (["a/x.jpg"], "c/../a"),
        (["a"], "a/b"),
        (["c", "a/b/x.jpg"], "a"),
    ]:
        with pytest.raises(ValueError, match="over their sources"):
            targets(*sources, out=out)
    with pytest.raises(ValueError, match="no such file"):
        targets("absent", out="new")


def test_files_of_one_name_are_told_apart_in_linear_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("own/0_3.jpg", *(f"clips/{number:04}/0.jpg" for number in range(5000))):
        Path(name).parent.mkdir(parents=True)
        Path(name).touch()
    started = time.process_time()
    items = prediction_files.plan(["own", "clips/*/0.jpg"], "out").items
    assert time.process_time() - started < 10  # Trying every number for each takes a minute.
    assert [item.name for item in items[:3]] == ["0_3.jpg", "clips/0000/0.jpg", "clips/0001/0.jpg"]
    assert [item.target.stem for item in items[:4]] == ["0_3", "0", "0_2", "0_4"]
    assert len({item.target for item in items}) == 5001


def test_the_other_files_of_a_folder_are_counted_and_named(tmp_path, caplog):
    for name in ("in/a.jpg", "in/a.xml", "in/b.xml", "in/c.cr2", "in/.hidden", "more/d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/linked").symlink_to(tmp_path / "more")
    plan = prediction_files.plan([str(tmp_path / "in")], str(tmp_path / "out"))
    assert [item.name for item in plan.items] == ["a.jpg", "linked/d.png"]
    assert [Path(path).name for path in plan.passed_over] == ["a.xml", "b.xml", "c.cr2"]
    assert "2 .xml files" in caplog.text and "c.cr2" in caplog.text


def test_ctrl_c_keeps_what_is_done_unless_there_are_earlier_results(model_path, scene, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "abc":
        Image.fromarray(scene.pixels).save(tmp_path / f"in/{name}.png")
    model = inference.load(model_path)

    def names_after_stopping_at(last):
        names = iter("bc")

        def advance():
            if next(names) == last:
                raise KeyboardInterrupt

        plan = prediction_files.plan([str(tmp_path / "in")], str(tmp_path / "out"))
        with pytest.raises(KeyboardInterrupt):
            request = prediction.Request(0)
            prediction.predict(model, request, plan, lambda *_: contextlib.nullcontext(advance))
        assert not (tmp_path / "out/c.png").exists()
        entries = json.loads((tmp_path / "out/detections.json").read_text())
        return {entry["file_name"] for entry in entries}

    assert names_after_stopping_at("c") == {"a.png", "b.png"}
    assert names_after_stopping_at("b") == {"a.png", "b.png"}


def test_corrected_labels_of_other_images_outlive_overwrite(model_path, command, tmp_path):
    for name in ("first/a.jpg", "first/b.jpg", "second/c.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (64, 64)).save(tmp_path / name)
    flags = "--out", tmp_path / "out", "--labels", "voc", "--overwrite"
    command("predict", model_path, tmp_path / "first", *flags)
    (tmp_path / "out/labels/a.xml").write_text("<annotation/>")
    command("predict", model_path, tmp_path / "second", *flags)
    assert sorted(path.name for path in tmp_path.glob("out/labels/*.xml")) == ["a.xml", "c.xml"]
