import concurrent.futures
import io
import json
import re
import signal
import socket
import struct
import subprocess
import sys
import urllib.request
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from object_detection.inference.server import service

CAT = {
    "image_id": 1,
    "file_name": "",
    "category_id": 1,
    "category_name": "cat",
    "bbox": [20, 25, 80, 50],
    "score": 0.9,
}


def names(answer):
    return [entry["category_name"] for entry in answer[1]["detections"]]


def test_an_image_gets_the_detections_above_the_threshold(serve, photo):
    ask = serve().ask
    assert ask("/detect", photo()) == (200, {"detections": [CAT], "width": 200, "height": 100})
    assert names(ask("/detect?threshold=0.2", photo())) == ["cat", "dog"]
    assert names(ask("/detect?threshold=0.2&class=dog", photo())) == ["dog"]
    assert ask("/detect?file_name=a.jpg", photo())[1]["detections"][0]["file_name"] == "a.jpg"


def test_boxes_are_in_the_upright_image(serve, photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    answer = serve().ask("/detect", photo(100, 200, exif=exif.tobytes()))
    assert answer == (200, {"detections": [CAT], "width": 200, "height": 100})


def test_bad_requests_are_explained_and_never_reach_the_model(serve, photo, tmp_path):
    (tmp_path / "a.jpg").write_bytes(photo())
    served, path = serve(), str(tmp_path / "a.jpg")
    for target, body, status, words in [
        ("/detect", b"", 400, "empty"),
        ("/detect", photo()[:-200], 400, "cannot be read"),
        ("/detect", b"II*\0" + b"\xff" * 40, 400, "cannot be read"),
        ("/detect", path.encode(), 400, "not an image"),
        ("/detect", {"path": path}, 400, "not an image"),
        (f"/detect?path={path}", b"", 400, "no parameter 'path'"),
        ("/detect?threshold=2", photo(), 400, "0..1"),
        ("/detect?threshold=nan", photo(), 400, "0..1"),
        ("/detect?threshold=high", photo(), 400, "0..1"),
        ("/detect?class=cats", photo(), 400, "Did you mean 'cat'?"),
        ("/detect", None, 405, "POST an image"),
        (path, None, 404, "POST an image"),
        ("/web/../__init__.py", None, 404, "POST an image"),
    ]:
        found, answer = served.ask(target, body)
        assert found == status and words in answer["error"], target
    form = served.ask("/detect", photo(), **{"Content-Type": "multipart/form-data; boundary=x"})
    assert form[0] == 415 and "--data-binary" in form[1]["error"]
    assert served.images_seen == 0 and served.ask("/health")[1] == {"status": "UP", "waiting": 0}


def test_the_limit_of_bytes_holds_however_the_body_is_sent(serve, photo):
    served = serve(image_bytes=len(photo()))
    assert served.ask("/detect", photo())[0] == served.ask("/detect", iter([photo()]))[0] == 200
    assert served.ask("/detect", photo() + b"\0")[0] == 413
    assert served.ask("/detect", iter([photo(), b"\0"]))[0] == 413
    # Such a client reads nothing until it has sent all.
    assert served.ask("/detect", bytes(30_000_000), Connection="close")[0] == 413
    with served.connect() as connection:  # The answer does not wait for the body.
        connection.request("POST", "/detect", None, {"Content-Length": str(10**12)})
        assert f"{len(photo()):,} bytes" in json.load(connection.getresponse())["error"]


def test_a_connection_serves_on_after_a_refusal(serve, photo):
    with serve(image_bytes=10_000).connect() as connection:
        for body, status in [(bytes(10**6), 413), (b"text", 400), (photo(), 200)]:
            connection.request("POST", "/detect", body)
            response = connection.getresponse()
            assert response.status == status and response.read()


def png_that_claims(width, height, small):
    header = b"IHDR" + struct.pack(">II", width, height) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


def test_pixels_are_counted_by_the_header(serve, photo):
    ask, bands = serve(pixels=200 * 100).ask, io.BytesIO()
    tifffile.imwrite(bands, np.zeros((100, 100, 12), np.uint16), planarconfig="contig")
    assert ask("/detect", photo(200, 100))[0] == 200
    # Decoding either PNG would fail, with a 400.
    claims = [png_that_claims(side, side, photo(kind="PNG")) for side in (5000, 100_000)]
    for body in [photo(201, 100), bands.getvalue(), *claims]:
        status, answer = ask("/detect", body)
        assert status == 413 and "20,000 pixels" in answer["error"]


def test_a_sliver_counts_as_the_tiles_that_it_fills(serve, photo):
    ask = serve(pixels=200 * 100, tile=100).ask
    assert [ask("/detect", photo(width, 1))[0] for width in (200, 201)] == [200, 413]


def test_refusals_and_health_do_not_wait_for_a_busy_model(serve, photo):
    served = serve(waiting=4, pixels=200 * 100)
    served.may_answer.clear()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(served.ask, "/detect", photo(width)) for width in (50, 100, 150)]
        served.await_waiting(3)
        assert served.ask("/detect", photo(201))[0] == 413
        asked.append(pool.submit(served.ask, "/detect", photo(200)))
        served.await_waiting(4)
        with served.connect() as connection:
            connection.request("POST", "/detect", photo())
            response = connection.getresponse()
            assert (response.status, response.getheader("Retry-After")) == (503, "1")
        served.may_answer.set()
        lefts = [answer.result()[1]["detections"][0]["bbox"][0] for answer in asked]
    assert lefts == [5, 10, 15, 20]
    assert served.ask("/detect", photo())[0] == 200


def test_large_images_take_turns_and_let_small_ones_pass(serve, photo, monkeypatch):
    monkeypatch.setattr(service, "_LARGE", 100 * 100)
    served = serve()
    served.may_answer.clear()
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(served.ask, "/detect", photo(200)) for _ in range(8)]
        served.await_waiting(8)
        # Only a worker finds that a file is cut off, so one is free.
        assert served.ask("/detect", photo(100)[:-50])[0] == 400 and served.images_seen <= 1
        served.may_answer.set()
        assert [answer.result()[0] for answer in asked] == [200] * 8


def test_a_client_that_stalls_or_leaves_gives_up_its_place(serve):
    for seconds in (0.2, 600):
        served = serve(transfer_seconds=seconds)
        with served.connect() as connection:
            connection.request("POST", "/detect", b"a start", {"Content-Length": "1000"})
            if seconds < 1:
                assert connection.getresponse().status == 408
            else:
                served.await_waiting(1)
        served.await_waiting(0)


def test_the_page_comes_with_all_that_it_names(serve):
    ask = serve().ask
    status, page = ask("/")
    named = re.findall(r'"(web/[\w.]+)"', page.decode())
    assert status == 200 and [ask(f"/{name}")[0] for name in named] == [200] * 3
    settings = ask("/web/settings.json")[1]
    assert settings["threshold"] == 0.5 and settings["classes"]["2"]["name"] == "dog"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--port 70000", "0..65535"),
        ("--max_waiting 0", "above 0"),
        ("--max_megabytes nan", "above 0"),
        ("--label_studio 127.0.0.1:0", "plain address"),
        ("--label_studio http://me:secret@127.0.0.1:0", "plain address"),
    ],
)
def test_bad_flags_are_refused_before_the_model_loads(flags, words, refusal):
    message = refusal("serve", "no_such_run", *flags.split())
    assert words in message and "secret" not in message


def test_a_port_in_use_and_a_missing_extra_are_explained(refusal, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in refusal("serve", "no_such_run", "--port", taken.getsockname()[1])
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[serve]" in refusal("serve", "no_such_run")


def test_the_command_answers_as_predict_does_until_ctrl_c(exported, scene, command, tmp_path):
    model, image = exported("onnx")["path"], tmp_path / "scene.png"
    Image.fromarray(scene.pixels).save(image)
    predicted = command("predict", model, image, "--out", tmp_path / "out", "--nodraw")
    expected = json.loads((tmp_path / "out/detections.json").read_text())
    words = [sys.executable, "-m", "object_detection", "serve", model, "--port", "0", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as server:
        try:
            ready = json.loads(server.stdout.readline())
            url = ready["url"] + "/detect?file_name=scene.png"
            with urllib.request.urlopen(url, image.read_bytes(), 60) as response:
                answer = json.load(response)
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()
    assert ready["url"].startswith("http://127.0.0.1:")
    assert ready["threshold"] == predicted["threshold"]
    assert answer["detections"] == expected and expected[0]["category_name"] == scene.name
