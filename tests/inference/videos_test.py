"""Tracking, counting, streams, and the videos that `predict` writes."""

import functools
import http.server
import json
import threading
import types

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from object_detection import inference
from object_detection.inference import counting, video
from object_detection.scoring.types import Found

SIDE, FRAMES_EACH, OBJECTS = 96, 16, 20


def shape_of(number):
    return ("circle", "square", "triangle")[number % 3]


@pytest.fixture(scope="module")
def crossing(tmp_path_factory):
    """One shape after another passes from left to right, or each fourth the other way."""
    path = tmp_path_factory.mktemp("clip") / "crossing.mp4"
    with video.writing(path, 10) as write:
        for number in range(OBJECTS):
            for step in range(FRAMES_EACH):
                picture, size = Image.new("RGB", (SIDE, SIDE), (40, 50, 60)), 34
                x, y = 1 + 4 * step, (4, 56)[number % 2]
                x = SIDE - size - x if number % 4 == 3 else x
                pen, box = ImageDraw.Draw(picture), (x, y, x + size, y + size)
                if shape_of(number) == "triangle":
                    pen.polygon([(x + size / 2, y), box[2:], (x, y + size)], (255, 200, 60))
                else:
                    draw = pen.ellipse if shape_of(number) == "circle" else pen.rectangle
                    draw(box, (90, 255, 120))
                write(np.asarray(picture))
    return path


def test_twenty_crossings_are_counted_exactly(crossing, exported, command, tmp_path):
    pytest.importorskip("trackers")
    flags = ["--count_line", "48,96,48,0", "--count_zone", "0,0,96,0,96,48,0,48", "--agnostic"]
    line = command("predict", exported("tflite")["path"], crossing, "--out", tmp_path, *flags)
    assert line["counts"]["line"] == {"circle": 7, "square": 7, "triangle": 6}
    assert sum(line["counts"]["zone"].values()) == 10
    assert [sum(line["directions"][way].values()) for way in ("forward", "backward")] == [15, 5]
    entries = json.loads((tmp_path / "detections.json").read_text())
    assert all(entry["track_id"] >= 1 and entry["score"] >= line["threshold"] for entry in entries)
    with av.open(tmp_path / "crossing.mp4") as written:
        stream = written.streams.video[0]
        facts = stream.codec_context.name, stream.pix_fmt, stream.frames, stream.average_rate
    assert facts == ("h264", "yuv420p", OBJECTS * FRAMES_EACH, 10)


def count(path, line="0,50,100,50", zone=None, names=None):
    """Of one 20-pixel object whose centre takes this path."""
    shapes = [
        text and counting.points_of(text, flag)
        for flag, text in (("--count_line", line), ("", zone))
    ]
    counter = counting.Counter(*shapes)
    for (x, y), id_ in zip(path, names or [1] * len(path), strict=True):
        found = Found(np.array([[y - 10, x - 10, y + 10, x + 10.0]]), np.array([id_]), np.ones(1))
        result = inference.Result(np.zeros((1, 1, 3)), found, {1: "car", 2: "bus"})
        result.track_ids = np.array([7])
        counter.add("clip", result)
    return counter


@pytest.mark.parametrize(
    ("path", "forward", "backward"),
    [
        ([(5, 20), (5, 80)], 1, 0),
        ([(5, 20), (5, 49), (5, 52), (5, 48), (5, 50), (5, 53), (5, 70)], 1, 0),
        ([(5, 20), (5, 53), (5, 20)], 0, 0),
        ([(5, 20), (5, 70), (5, 20)], 1, 1),
        ([(5, 51), (5, 20)], 0, 1),
        ([(90, 20), (120, 30), (120, 70), (90, 80)], 0, 0),
    ],
)
def test_a_crossing_is_neither_jitter_nor_a_way_round(path, forward, backward):
    assert [each.get("car", 0) for each in count(path).directions.values()] == [forward, backward]


def test_an_object_counts_once_in_a_zone_under_its_usual_class():
    notch = "0,0,90,0,90,90,45,30,0,90"
    assert count([(45, 60), (45, 80)], None, notch).counts == {"zone": {}}
    counter = count([(45, 60), (45, 20), (45, 60), (80, 60)], zone=notch, names=[2, 1, 2, 2])
    assert counter.counts == {"line": {"bus": 2}, "zone": {"bus": 1}}


@pytest.mark.parametrize("line", ["1,2,3", "1,2,1,2", "a,b,c,d", "1,2,3,nan", "1,2,3,4,5,6"])
def test_a_bad_line_is_refused_before_any_work(line, refusal, tmp_path):
    assert "X1,Y1,X2,Y2" in refusal(
        "predict", "run", "a.mp4", "--out", tmp_path, "--count_line", line
    )


def test_a_frame_of_odd_sides_keeps_its_place_and_colours(tmp_path):
    frame = np.zeros((33, 47, 3), np.uint8)
    frame[:16, :24] = 200, 30, 90
    with video.writing(tmp_path / "odd.mp4", 30000 / 1001) as write:
        write(frame)
    with video.Video(str(tmp_path / "odd.mp4")) as read:
        (again,) = read
    assert again.shape == (34, 48, 3) and read.rate == pytest.approx(29.97, abs=0.001)
    assert np.abs(again[:33, :47].astype(int) - frame).mean() < 4


def test_a_stream_is_read_and_its_token_is_kept_nowhere(
    crossing, exported, command, tmp_path, caplog
):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=crossing.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        plain = f"http://127.0.0.1:{server.server_port}/crossing.mp4"
        address = plain.replace("//", "//me:secret@") + "?token=secret"
        line = command(
            "predict", exported("tflite")["path"], address, "--out", tmp_path, "--nodraw"
        )
        server.shutdown()
    text = (tmp_path / "detections.json").read_text()
    assert line["frames"] == OBJECTS * FRAMES_EACH and json.loads(text)[0]["file_name"] == plain
    assert "secret" not in text + caplog.text and not list(tmp_path.glob("*.mp4"))


def test_ctrl_c_ends_a_camera_and_keeps_its_video(exported, command, scene, tmp_path, monkeypatch):
    def open_camera(number):
        frames = [scene.pixels[..., ::-1]] * 3

        def read():
            if not frames:
                raise KeyboardInterrupt
            return True, frames.pop()

        assert number == 1
        nothing = lambda *_: 0  # noqa: E731
        return types.SimpleNamespace(read=read, set=nothing, get=nothing, release=nothing)

    monkeypatch.setattr(cv2, "VideoCapture", open_camera)
    for _ in range(2):
        assert command("predict", exported("tflite")["path"], 1, "--out", tmp_path)["frames"] == 3
    with av.open(tmp_path / "camera_1.mp4") as written:
        assert written.streams.video[0].frames == 3
    first = next(inference.load(exported("tflite")["path"]).stream(1, "best"))
    assert (first.frame, first.class_names[0]) == (0, scene.name)


def test_a_picture_shows_the_counts_of_its_own_source():
    counter = counting.Counter(None, counting.points_of("0,0,99,0,99,99,0,99", ""))
    found = Found(np.array([[40, 40, 60, 60.0]]), np.array([1]), np.ones(1))
    pictures = [Image.new("RGB", (200, 200)) for _ in "ab"]
    for source, picture in zip("ab", pictures, strict=True):
        counter.add(source, inference.Result(np.asarray(picture), found, {1: "car"}))
        counter.draw(source, picture)
    assert counter.counts == {"zone": {"car": 2}} and pictures[0] == pictures[1]
