import base64
import http.server
import json
import os
import threading

import pytest
from label_studio_sdk.label_interface import LabelInterface

from object_detection.inference.server import label_studio, label_studio_form
from object_detection.inference.server.label_studio_form import Label

CONFIG = """<View>
  <Image name="shot" value="$photo"/>
  <RectangleLabels name="animals" toName="shot"><Label value="Cat"/></RectangleLabels>
</View>"""
TOKEN = "0123secret"


class Site(http.server.ThreadingHTTPServer):
    """Answers each path in `pages`: bytes are a file, a text is a redirect, a number a status."""

    def __init__(self):
        self.pages, self.requests, self.posted = {}, [], []
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append((self.path, self.headers["Authorization"]))
            page = self.server.pages.get(self.path, 404)
            self.send_response({bytes: 200, str: 302}.get(type(page), page))
            if isinstance(page, str):
                self.send_header("Location", page)
            self.end_headers()
            self.wfile.write(page if isinstance(page, bytes) else str(self.headers).encode())

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.server.posted.append(json.loads(body))
            self.do_GET()

        def log_message(self, *_):
            pass


@pytest.fixture
def studio():
    with Site() as site:
        yield site
        site.shutdown()


@pytest.fixture
def elsewhere(photo):
    with Site() as site:
        site.pages["/a.jpg"] = photo()
        yield site
        site.shutdown()


def predict(served, *images, **more):
    tasks = [{"id": id_, "data": {"photo": image}} for id_, image in enumerate(images, 1)]
    return served.ask("/predict", {"tasks": tasks, "label_config": CONFIG, "project": "1.0"} | more)


def test_the_calls_of_a_project_give_predictions_that_fit_its_config(serve, studio, photo, caplog):
    studio.pages["/data/upload/1/a.jpg"] = photo()
    served = serve(studio.url, TOKEN)
    assert served.ask("/setup", {"schema": CONFIG}) == (200, {"model_version": "v1"})
    assert "no label for: dog" in caplog.text
    status, answer = predict(served, "/data/upload/1/a.jpg")
    box = {"x": 10, "y": 25, "width": 40, "height": 50, "rotation": 0, "rectanglelabels": ["Cat"]}
    region = {"id": "box1", "type": "rectanglelabels", "from_name": "animals", "to_name": "shot"}
    region |= {"original_width": 200, "original_height": 100, "image_rotation": 0}
    region |= {"value": box, "score": 0.9}
    assert status == 200
    assert answer["results"] == [{"result": [region], "score": 0.9, "model_version": "v1"}]
    assert LabelInterface(CONFIG).validate_prediction(answer["results"][0])
    assert studio.requests == [("/data/upload/1/a.jpg", f"Token {TOKEN}")]
    assert served.ask("/webhook", {"action": "ANNOTATION_CREATED"})[0] == 200
    assert served.ask("/versions?project=1.0") == (200, {"versions": ["v1"]})


def test_every_way_to_name_a_file_below_the_address_is_read(serve, studio, photo):
    studio.pages["/ls/data/local-files/?d=my%20set/%C3%A4.jpg"] = studio.pages["/ls/a"] = photo()
    studio.pages["/ls/moved"] = "a"
    ways = ["/data/local-files/?d=my set/ä.jpg", "/a", "/ls/a", f"{studio.url}/ls/a", "/moved"]
    status, answer = predict(serve(studio.url + "/ls/"), *ways)
    assert status == 200 and [result["score"] for result in answer["results"]] == [0.9] * 5


def test_nothing_else_is_read(serve, studio, elsewhere, photo, tmp_path):
    (tmp_path / "a.jpg").write_bytes(photo())
    served = serve(studio.url + "/ls", TOKEN)
    for named in [
        f"{elsewhere.url}/a.jpg",
        f"{elsewhere.url}/ls/a.jpg",
        f"{elsewhere.url}/a.jpg#{studio.url}/ls/",
        f"//{elsewhere.host}/a.jpg",
        f"{studio.url}@{elsewhere.host}/ls/a.jpg",
        f"http://{elsewhere.host}\\@{studio.host}/ls/a.jpg",
        f"{studio.url}00/ls/a.jpg",
        f"https://{studio.host}/ls/a.jpg",
        f"{studio.url}/ls-private/a.jpg",
        f"{studio.url}/ls/../a.jpg",
        "/../a.jpg",
        "/%2e%2E/a.jpg",
        "/%252e%252e/a.jpg",
        "/..\\a.jpg",
        "/..;/a.jpg",
        "/.\t./a.jpg",
        (tmp_path / "a.jpg").as_uri(),
        os.path.relpath(tmp_path / "a.jpg"),
        "http://[",
        "",
    ]:
        assert predict(served, named)[0] == 403, named
    assert studio.requests == elsewhere.requests == []
    assert predict(served, str(tmp_path / "a.jpg"))[0] == 502  # It is asked of Label Studio.
    assert served.images_seen == 0


def test_redirects_stay_below_the_address(serve, studio, elsewhere, photo):
    studio.pages |= {"/ls/out": f"{elsewhere.url}/a.jpg", "/ls/far": f"//{elsewhere.host}/a.jpg"}
    studio.pages |= {"/ls/up": "../a.jpg", "/a.jpg": photo(), "/ls/loop": "loop"}
    served = serve(studio.url + "/ls", TOKEN)
    statuses = [predict(served, path)[0] for path in ("/out", "/far", "/up", "/loop")]
    assert statuses == [403, 403, 403, 502]
    assert elsewhere.requests == [] and all(path.startswith("/ls/") for path, _ in studio.requests)


def test_a_request_cannot_choose_the_address(serve, studio, elsewhere):
    given = {"hostname": elsewhere.url, "access_token": "theirs"}
    for served, status in [(serve(), 403), (serve(studio.url, TOKEN), 502)]:
        assert served.ask("/setup", {"schema": CONFIG} | given)[0] == 200
        assert predict(served, "/a.jpg", params=given, **given)[0] == status
    assert elsewhere.requests == [] and studio.requests == [("/a.jpg", f"Token {TOKEN}")]


def test_a_web_page_cannot_have_files_fetched(serve, studio):
    message = {"tasks": [{"data": {"photo": "/a.jpg"}}], "label_config": CONFIG}
    assert serve(studio.url, TOKEN).ask("/predict", message, Origin="null")[0] == 403
    assert studio.requests == []


def test_a_personal_token_is_traded_once_for_an_access_token(serve, studio, photo):
    claims = base64.urlsafe_b64encode(b'{"token_type": "refresh"}').decode().rstrip("=")
    token, studio.pages["/a.jpg"] = f"head.{claims}.signature", photo()
    served = serve(studio.url, token)
    studio.pages["/api/token/refresh/"] = 401
    status, answer = predict(served, "/a.jpg")
    assert status == 502 and "does not take the token" in answer["error"]
    studio.pages["/api/token/refresh/"] = b'{"access": "brief"}'
    assert predict(served, "/a.jpg", "/a.jpg")[0] == 200
    assert studio.posted == [{"refresh": token}] * 2
    assert studio.requests[2:] == [("/a.jpg", "Bearer brief")] * 2


def test_tasks_that_fail_spoil_no_other_and_show_no_token(serve, studio, photo, caplog):
    studio.pages |= {"/good": photo(), "/locked": 401, "/text": TOKEN.encode()}
    studio.pages |= {"/long": bytes(10_001), "/wide": photo(201)}
    served = serve(studio.url, TOKEN, image_bytes=10_000, pixels=200 * 100)
    status, answer = predict(served, "/locked", "/text", "/good", "/long", "/wide", None)
    assert status == 200 and [bool(result) for result in answer["results"]] == [0, 0, 1, 0, 0, 0]
    reasons = ["LABEL_STUDIO_API_KEY", "not an image", "10,000 bytes", "20,000 pixels", "lacks"]
    assert all(why in fault["error"] for why, fault in zip(reasons, answer["errors"], strict=True))
    assert "5 of 6 tasks failed" in caplog.text
    assert TOKEN not in json.dumps(answer) + caplog.text


def test_malformed_messages_are_refused(serve):
    served = serve("http://127.0.0.1:0", json_bytes=200_000, tasks=2)
    entities = '<!DOCTYPE a [<!ENTITY b "c">]><View>&b;</View>'
    for path, body, status in [
        ("/setup", b"[" * 100_000, 400),
        ("/setup", b"\xff", 400),
        ("/setup", b"[]", 400),
        ("/setup", bytes(200_001), 413),
        ("/setup", {"schema": 3}, 400),
        ("/setup", {"schema": "<View>\ud800</View>"}, 400),
        ("/setup", {"schema": entities}, 400),
        ("/setup", {"schema": CONFIG.replace("Cat", "Car")}, 422),
        ("/predict", {"label_config": CONFIG, "tasks": {}}, 400),
        ("/predict", {"label_config": CONFIG, "tasks": [3, {"data": []}]}, 400),
        ("/predict", {"label_config": CONFIG, "tasks": [{}] * 3}, 413),
    ]:
        assert served.ask(path, body)[0] == status, body
    assert "cannot be read" in predict(served, "/a.jpg")[1]["error"]


def test_classes_find_their_labels_across_controls():
    config = """<View>
      <Image name="logo" value="/static/logo.png"/><Image name="shot" value="$photo"/>
      <RectangleLabels name="a" toName="shot">
        <Label value="CAT"/><Label value="cat"/><Label value="dog"/>
      </RectangleLabels>
      <RectangleLabels name="b" toName="shot">
        <Label value="Vehicle" predicted_values="car, bus"/><Label value="Person" alias="p"/>
      </RectangleLabels>
    </View>"""
    form = label_studio_form.parse(config, ["cat", "bus", "person", "kite"])
    labels = {"cat": Label("a", "cat"), "bus": Label("b", "Vehicle"), "person": Label("b", "p")}
    assert form == ("shot", "photo", labels)


def test_the_version_changes_when_the_model_does(tmp_path):
    weights = tmp_path / "run" / "checkpoint"
    weights.parent.mkdir()
    weights.touch()
    os.utime(weights, (0, 86_400))
    assert label_studio.version_of(f"{weights.parent}/", "last") == "run last 1970-01-02 00:00:00"
    assert label_studio.version_of("dfine_nano", None) == "dfine_nano"
