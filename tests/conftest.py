import contextlib
import difflib
import functools
import http.server
import io
import json
import os
import shutil
import subprocess
import sys
import threading
import types
import zlib
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from PIL import Image

import object_detection
from object_detection.cli import main
from object_detection.core.log import logger
from object_detection.data import drawn

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# No test downloads anything: nothing can listen on port 0. Subprocesses inherit these.
os.environ["OBJECT_DETECTION_ZOO_URL"] = "http://127.0.0.1:0"
os.environ["NPM_CONFIG_REGISTRY"] = "http://127.0.0.1:0"
os.environ["no_proxy"] = "127.0.0.1"
os.environ["HF_HUB_OFFLINE"] = "1"

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
hypothesis.settings.load_profile("seeded")


def pytest_sessionstart():
    """Splits the CPU in two before any test module starts TensorFlow's runtime."""
    from object_detection.testing import use_virtual_cpus

    use_virtual_cpus(2)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Gives a test the same random weights in every run, and others than an earlier fixture's."""
    import tf_keras

    tf_keras.utils.set_random_seed(zlib.crc32(item.nodeid.encode()))


@pytest.fixture(scope="session", autouse=True)
def _empty_cache(tmp_path_factory):
    os.environ["OBJECT_DETECTION_CACHE"] = str(tmp_path_factory.mktemp("cache"))


class ZooMirror(http.server.ThreadingHTTPServer):
    """Serves `files` by their paths, on loopback. Each is cut off after `limit` bytes."""

    def __init__(self, cache):
        self.cache, self.files, self.requests, self.limit = cache, {}, [], None
        self.may_answer = threading.Event()
        self.may_answer.set()
        super().__init__(("127.0.0.1", 0), self.Handler)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            self.server.may_answer.wait(60)
            if (content := self.server.files.get(self.path)) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: self.server.limit])

        def log_message(self, *_):
            pass


@pytest.fixture
def zoo_mirror(monkeypatch, tmp_path):
    """A mirror of the TF2 Model Zoo with no files yet, and an empty cache."""
    with ZooMirror(tmp_path / "cache") as server:
        monkeypatch.setenv("OBJECT_DETECTION_ZOO_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OBJECT_DETECTION_CACHE", str(server.cache))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def caplog(caplog):
    """Also captures the package's logger, which does not propagate."""
    logger.addHandler(caplog.handler)
    yield caplog
    logger.removeHandler(caplog.handler)


class RawRecords:
    """Writes records exactly as told, faults included, with TensorFlow's own writer."""

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def picture(width=16, height=12, format="JPEG", orientation=None, mode="RGB"):
        exif = Image.Exif()
        if orientation:
            exif[0x0112] = orientation
        encoded = io.BytesIO()
        gradient = Image.linear_gradient("L").resize((width, height))
        gradient.convert(mode).save(encoded, format, exif=exif.tobytes() if orientation else b"")
        return encoded.getvalue()

    def example(self, texts=("cat",), boxes=None, labels=(), name="a.jpg", **features):
        """Further features have `__` for `/` and no `image/`, as in `object__mask`."""
        import tensorflow as tf

        if boxes is None:
            boxes = [(0.25, 0.25, 0.75, 0.75)] * max(len(texts), len(labels))
        lists = {"encoded": [self.picture()], "filename": [name], "source_id": [name]}
        lists |= {"object__class__text": texts, "object__class__label": labels}
        for column, edge in enumerate(("ymin", "xmin", "ymax", "xmax")):
            lists[f"object__bbox__{edge}"] = [float(box[column]) for box in boxes]
        example = tf.train.Example()
        for key, values in (lists | features).items():
            feature = example.features.feature["image/" + key.replace("__", "/")]
            for value in values:
                value = value.encode() if isinstance(value, str) else value
                kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(value)]
                getattr(feature, kind).value.append(value)
        return example.SerializeToString()

    def write(self, name, contents):
        import tensorflow as tf

        path = self.folder / name
        with tf.io.TFRecordWriter(str(path)) as writer:
            for content in contents:
                writer.write(content)
        return path


@pytest.fixture
def raw_records(tmp_path):
    return RawRecords(tmp_path)


@pytest.fixture
def sound_pipeline(raw_records, tmp_path):
    """A small SSD for cats and dogs, with a label map and records, in which nothing is amiss."""
    from object_detection.config import catalogue, label_map

    pipeline = catalogue.find("ssd_mobilenet_v2_fpnlite").config()
    ssd = pipeline.model.ssd
    ssd.num_classes, ssd.feature_extractor.depth_multiplier = 2, 0.125
    ssd.image_resizer.fixed_shape_resizer.height = ssd.image_resizer.fixed_shape_resizer.width = 64
    pipeline.train_config.ClearField("fine_tune_checkpoint")
    label_map.save(label_map.from_names(["cat", "dog"]), tmp_path / "map.pbtxt")
    readers = {"train": pipeline.train_input_reader, "val": pipeline.eval_input_reader[0]}
    for split, reader in readers.items():
        own = [raw_records.picture(mode="RGB" if split == "train" else "L")]
        examples = [
            raw_records.example(["cat", "dog"], name=f"{n}.jpg", encoded=own) for n in range(3)
        ]
        path = raw_records.write(f"{split}.record", examples)
        reader.label_map_path = str(tmp_path / "map.pbtxt")
        reader.tf_record_input_reader.input_path[:] = [str(path)]
    return pipeline


@pytest.fixture
def same_boxes(tmp_path):
    """Gives a pipeline one batch of different images that all carry the first one's objects.

    Each part of that batch then matches as many anchors.
    """
    import tensorflow as tf

    def change(pipeline):
        reader, path = pipeline.train_input_reader, str(tmp_path / "same_boxes.record")
        records = tf.data.TFRecordDataset(reader.tf_record_input_reader.input_path[0])
        batch = records.take(pipeline.train_config.batch_size).as_numpy_iterator()
        examples = [tf.train.Example.FromString(record) for record in batch]
        with tf.io.TFRecordWriter(path) as writer:
            for example in examples:
                image = example.features.feature["image/encoded"]
                copy = tf.train.Example(features=examples[0].features)
                copy.features.feature["image/encoded"].CopyFrom(image)
                writer.write(copy.SerializeToString())
        reader.tf_record_input_reader.input_path[:] = [path]
        return pipeline

    return change


class CopiedPackage:
    """A copy of the package, to extend as a contributor would and to run in a subprocess."""

    def __init__(self, folder):
        self.original = Path(object_detection.__file__).parent
        self.root = folder / "object_detection"
        shutil.copytree(self.original, self.root)

    def add(self, source, path):
        """Copies the file or folder `source` to a new `path` in the package."""
        assert not (self.root / path).exists()
        (shutil.copytree if Path(source).is_dir() else shutil.copy)(source, self.root / path)

    def replace(self, path, old, new):
        text = (self.root / path).read_text(encoding="utf-8")
        assert text.count(old) == 1
        (self.root / path).write_text(text.replace(old, new), encoding="utf-8")

    def edited_lines(self):
        """How many lines of existing, hand-written Python files were added, changed or removed."""
        count = 0
        for file in self.original.rglob("*.py"):
            if not file.name.endswith("_pb2.py"):
                pair = (file, self.root / file.relative_to(self.original))
                old, new = (path.read_text(encoding="utf-8").splitlines() for path in pair)
                edits = [] if old == new else difflib.SequenceMatcher(a=old, b=new).get_opcodes()
                count += sum(max(j - i, m - k) for tag, i, j, k, m in edits if tag != "equal")
        return count

    def run(self, *arguments):
        """Runs Python where it finds the copy first, and returns what it printed."""
        folder = str(self.root.parent)
        result = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": folder},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


@pytest.fixture
def copied_package(tmp_path):
    return CopiedPackage(tmp_path / "copy")


@pytest.fixture(scope="session")
def command():
    """The JSON line of a command that must succeed."""

    def run(*arguments):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert main.main([*map(str, arguments), "--json"]) == 0
        return json.loads(printed.getvalue())

    return run


@pytest.fixture
def refusal(capsys):
    """The message of a command that must fail with `status`."""

    def run(*arguments, status=2):
        assert main.main(list(map(str, arguments))) == status
        return capsys.readouterr().err

    return run


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory):
    """The folder of a small SSD that has learned the drawn shapes."""
    from object_detection import testing
    from object_detection.engine.training import trainer
    from object_detection.engine.training.options import TrainingOptions

    folder = tmp_path_factory.mktemp("trained")
    pipeline = testing.tiny_pipeline(folder, train_images=200, val_images=16, sides=(0.3, 0.45))
    pipeline.train_config.num_steps, pipeline.train_config.batch_size = 250, 8
    pipeline.train_config.seed = 1
    options = TrainingOptions(250, evaluate_by_default=True, record_images=False)
    trainer.train(pipeline, folder / "run", options)
    return folder / "run"


@pytest.fixture(scope="session")
def exported(trained_run, command, tmp_path_factory):
    """Exports `trained_run` once in each format, and returns what the command printed."""

    @functools.cache
    def export(file_format, *flags):
        out = tmp_path_factory.mktemp(file_format)
        return command("export", trained_run, "--out", out, "--format", file_format, *flags)

    return export


@pytest.fixture(scope="session")
def scene():
    """An image that `trained_run` has not seen, with its object in pixels."""
    (image,) = drawn.images(1, size=(96, 96), sides=(0.35, 0.4), max_objects=1, seed=11)
    return types.SimpleNamespace(
        pixels=np.array(Image.open(io.BytesIO(image.content))),
        name=image.objects[0].name,
        box=np.array(image.objects[0].box) * 96,
    )
