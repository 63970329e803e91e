"""Downloading and unpacking the zoo's archives. The mirror is on loopback."""

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import time

import pytest

from object_detection.checkpoints.pretrained import archives, zoo
from object_detection.checkpoints.pretrained.origin import UnavailableError
from object_detection.config import catalogue
from object_detection.core.errors import InputError

WEIGHTS = catalogue.find("ssd_mobilenet_v2_fpnlite_320x320").weights
STEM = "ssd_mobilenet_v2_fpnlite_320x320_coco17_tpu-8"
PATH = f"/20200711/{STEM}.tar.gz"
NEEDED = {
    "pipeline.config": b"model {}",
    "checkpoint/checkpoint": b'model_checkpoint_path: "ckpt-0"',
    "checkpoint/ckpt-0.index": b"index",
    "checkpoint/ckpt-0.data-00000-of-00001": hashlib.shake_128(b"").digest(50_000),
}


def packed(*extras, files=NEEDED, top=f"{STEM}/", **options):
    """Laid out like a published archive. `extras` are further, empty entries."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", **options) as archive:
        for name, content in (files | {"saved_model/saved_model.pb": b"graph"}).items():
            member = tarfile.TarInfo(top + name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for extra in extras:
            archive.addfile(extra)
    return buffer.getvalue()


def entry(name, kind=tarfile.REGTYPE, target=""):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    return member


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize("path", [PATH, f"/{STEM}.tar.gz"])
def test_a_model_is_downloaded_once_and_only_its_checkpoint_is_kept(zoo_mirror, caplog, path):
    zoo_mirror.files[path] = content = packed()
    folder, origin = zoo.fetch(WEIGHTS)
    assert origin.address.endswith(path) and f"Downloading {origin.address} (1 MB)" in caplog.text
    assert origin.revision == f"sha256:{hashlib.sha256(content).hexdigest()}"
    kept = files_in(folder)
    assert kept.pop("origin.json") and kept == NEEDED
    assert list(folder.parent.iterdir()) == [folder]
    zoo_mirror.requests.clear()
    assert zoo.fetch(WEIGHTS) == (folder, origin) and not zoo_mirror.requests


def test_without_a_mirror_the_address_is_the_published_one_over_https():
    (url,) = zoo.urls(WEIGHTS, mirror="")
    assert url.startswith("https://")
    assert url.endswith(f"/download.tensorflow.org/models/object_detection/tf2{PATH}")


def test_a_cut_download_leaves_nothing_and_the_next_one_works(zoo_mirror):
    zoo_mirror.files[PATH], zoo_mirror.limit = packed(), 30_000
    with pytest.raises(UnavailableError, match="cut off after 30,000"):
        zoo.fetch(WEIGHTS)
    assert not list(zoo.cache_folder().iterdir())
    zoo_mirror.limit = None
    assert archives.holds_model(zoo.fetch(WEIGHTS)[0])


def test_an_interruption_while_unpacking_leaves_nothing(zoo_mirror, monkeypatch):
    def interrupted(folder):
        assert files_in(folder) == NEEDED
        raise KeyboardInterrupt

    zoo_mirror.files[PATH] = packed()
    monkeypatch.setattr(zoo, "_origin_of", lambda folder: None)
    monkeypatch.setattr(archives, "holds_model", interrupted)
    with pytest.raises(KeyboardInterrupt):
        zoo.fetch(WEIGHTS)
    assert not list(zoo.cache_folder().iterdir())


def test_a_cached_model_that_has_lost_a_file_is_downloaded_again(zoo_mirror):
    zoo_mirror.files[PATH] = packed()
    folder, _ = zoo.fetch(WEIGHTS)
    (folder / "checkpoint/ckpt-0.index").unlink()
    assert archives.holds_model(zoo.fetch(WEIGHTS)[0]) and zoo_mirror.requests == [PATH, PATH]


def test_a_folder_that_a_user_put_in_the_cache_serves_and_is_never_replaced(zoo_mirror):
    zoo_mirror.files[PATH], folder = packed(), zoo.cache_folder() / STEM
    (folder / "checkpoint").mkdir(parents=True)
    theirs = NEEDED | {"pipeline.config": b"edited", "notes.txt": b"mine"}
    for name, content in theirs.items():
        (folder / name).write_bytes(content)
    assert zoo.fetch(WEIGHTS) == (folder, (str(folder), "")) and files_in(folder) == theirs
    (folder / "checkpoint/ckpt-0.index").unlink()
    with pytest.raises(UnavailableError, match="in the way"):
        zoo.fetch(WEIGHTS)
    assert (folder / "notes.txt").exists() and not zoo_mirror.requests


def test_two_processes_at_a_time_download_once(zoo_mirror):
    program = f"""if True:
        from object_detection.checkpoints.pretrained import detectors
        print(detectors.find("{STEM}").folder)"""
    zoo_mirror.files[PATH] = packed()
    zoo_mirror.may_answer.clear()

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", program], **pipes)

    with start() as first:
        while not zoo_mirror.requests and first.poll() is None:
            time.sleep(0.01)
        with start() as second:
            said = second.stderr.readline()
            zoo_mirror.may_answer.set()
            printed = [process.communicate()[0].strip() for process in (first, second)]
    assert "Waiting for another process" in said
    assert printed == [str(zoo.cache_folder() / STEM)] * 2 and zoo_mirror.requests == [PATH]


def flipped_in_the_weights():
    """Stored without compression, so that only the checksum shows it."""
    content = bytearray(packed(compresslevel=0))
    content[20_000] ^= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "answers 404"),
        (b"<html>Please log in</html>", "not a whole .tar.gz"),
        (packed()[:30_000], "not a whole .tar.gz"),
        (flipped_in_the_weights(), "CRC check failed"),
        (packed(files={"pipeline.config": b"", "model.ckpt.index": b""}), "holds no model"),
        (packed(entry("other/pipeline.config")), "more than one pipeline.config"),
        (packed(entry("../../escaped")), "not safe"),
        (packed(entry(f"{STEM}/link", tarfile.SYMTYPE, "../../../escaped")), "not safe"),
        (packed(entry(f"{STEM}/pipe", tarfile.FIFOTYPE)), "not safe"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_and_leaves_nothing(zoo_mirror, tmp_path, content, message):
    zoo_mirror.files[PATH] = content
    with pytest.raises(UnavailableError, match=message):
        zoo.fetch(WEIGHTS)
    assert sorted(tmp_path.rglob("*")) == [zoo_mirror.cache, zoo.cache_folder()]


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_FILES", 4, "limits"), ("MAX_BYTES", 100_000, "limits"), ("MAX_BYTES", 9, "too large")],
)
def test_an_archive_has_limits(zoo_mirror, monkeypatch, limit, value, message):
    zoo_mirror.files[PATH] = packed(files=NEEDED | {"padding": bytes(200_000)})
    monkeypatch.setattr(archives, limit, value)
    with pytest.raises(UnavailableError, match=message):
        zoo.fetch(WEIGHTS)


def test_offline_the_error_says_so():
    with pytest.raises(UnavailableError, match=r"(?s)offline.*OBJECT_DETECTION_ZOO_URL"):
        zoo.fetch(WEIGHTS)


def test_a_cache_that_cannot_be_written_is_named(zoo_mirror):
    zoo_mirror.cache.write_text("a file")
    with pytest.raises(InputError, match="cannot be unpacked"):
        zoo.fetch(WEIGHTS)


@pytest.mark.parametrize("top", ["", "./", "./any name/"])
def test_an_archive_on_disk_is_unpacked_again_only_if_it_changes(zoo_mirror, tmp_path, top):
    path = tmp_path / "mine.tar.gz"
    path.write_bytes(packed(top=top))
    folder, _ = zoo.unpacked(str(path))
    (folder / "mark").touch()
    assert (zoo.unpacked(str(path))[0] / "mark").exists()
    path.write_bytes(packed(files=NEEDED | {"pipeline.config": b"changed"}))
    os.utime(path, (1, 1))
    assert (zoo.unpacked(str(path))[0] / "pipeline.config").read_bytes() == b"changed"
