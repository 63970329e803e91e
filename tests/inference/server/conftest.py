import contextlib
import http.client
import io
import json
import threading
import time

import numpy as np
import pytest
from PIL import Image

from object_detection.config import catalogue, label_map
from object_detection.inference import Model
from object_detection.inference.detecting import Loaded
from object_detection.inference.server import app, listening
from object_detection.inference.server.label_studio import Backend
from object_detection.inference.server.label_studio_files import LabelStudioFiles
from object_detection.inference.server.limits import Limits
from object_detection.inference.server.service import Service
from object_detection.scoring.types import Found


class Served:
    """A real server on loopback, whose model finds a cat at 0.9 and a dog at 0.3 in any image."""

    def __init__(self, pipeline, label_studio="", token="", tile=None, **limits):
        self.may_answer, self.images_seen = threading.Event(), 0
        self.may_answer.set()
        limits = Limits(**limits)
        service = Service(Model(Loaded(pipeline, self._found, None)), 0.5, tile, limits)
        files = LabelStudioFiles(label_studio, token, limits) if label_studio else None
        self.server = listening.server_of(app.create(service, Backend(service, files, "v1")))
        listener = listening.bound("127.0.0.1", 0)
        listener.listen()
        self.port = listener.getsockname()[1]
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()

    def _found(self, image):
        self.images_seen += 1
        assert self.may_answer.wait(60)
        shares = np.array([[0.25, 0.1, 0.75, 0.5], [0, 0.5, 1, 1]])
        return Found(shares * np.tile(image.shape[:2], 2), np.array([1, 2]), np.array([0.9, 0.3]))

    def connect(self):
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60))

    def ask(self, path, body=None, **headers):
        """The status, and the JSON or else the bytes of the answer."""
        body = json.dumps(body) if isinstance(body, dict) else body
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            is_json = response.getheader("Content-Type") == "application/json"
            return response.status, json.load(response) if is_json else response.read()

    def await_waiting(self, count):
        deadline = time.monotonic() + 30
        while self.ask("/health")[1]["waiting"] != count:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def serve(tmp_path):
    pipeline, started = catalogue.find("ssd_mobilenet_v2_fpnlite").config(), []
    label_map.save(label_map.from_names(["cat", "dog"]), tmp_path / "map.pbtxt")
    pipeline.train_input_reader.label_map_path = str(tmp_path / "map.pbtxt")

    def start(*arguments, **limits):
        started.append(Served(pipeline, *arguments, **limits))
        return started[-1]

    yield start
    for served in started:
        served.may_answer.set()
        served.server.should_exit = True
        served.thread.join()


@pytest.fixture(scope="session")
def photo():
    def encoded(width=200, height=100, kind="JPEG", **options):
        file = io.BytesIO()
        Image.new("RGB", (width, height), "teal").save(file, kind, **options)
        return file.getvalue()

    return encoded
