"""With a stand-in for the npm package. .ci/pages_detect.py runs the real one in Chromium."""

import base64
import hashlib
import io
import json
import re
import shutil
import tarfile

import pytest

from object_detection import inference
from object_detection.core.errors import InputError
from object_detection.exporting import web_runtime

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed.")
VERSION = web_runtime.VERSION


def package(wasm=b"the runtime"):
    contents = {
        "package.json": json.dumps({"name": "onnxruntime-web", "version": VERSION}).encode(),
        "dist/ort.wasm.min.js": b"the script",
        "dist/ort-wasm-simd-threaded.mjs": b"the loader",
        "dist/ort-wasm-simd-threaded.wasm": wasm,
        "dist/ort.all.js": b"not needed",
    }
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in contents.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


@pytest.fixture
def pinned(monkeypatch):
    content = package()
    digest = base64.b64encode(hashlib.sha512(content).digest()).decode()
    monkeypatch.setattr(web_runtime, "INTEGRITY", f"sha512-{digest}")
    monkeypatch.delenv(web_runtime.ARCHIVE_VARIABLE, raising=False)
    return content


@pytest.fixture
def registry(zoo_mirror, pinned, monkeypatch, tmp_path):
    url = f"http://127.0.0.1:{zoo_mirror.server_port}"
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", url)
    monkeypatch.setenv("NPM_CONFIG_CACHE", str(tmp_path / "npm"))
    monkeypatch.setenv("NPM_CONFIG_UPDATE_NOTIFIER", "false")
    release = {"name": "onnxruntime-web", "version": VERSION, "dist": {"tarball": f"{url}/a.tgz"}}
    listing = {"name": "onnxruntime-web", "versions": {VERSION: release}}
    zoo_mirror.files |= {"/onnxruntime-web": json.dumps(listing).encode(), "/a.tgz": pinned}
    return zoo_mirror


@needs_npm
def test_the_package_is_fetched_once_and_a_damaged_copy_is_replaced(registry, pinned):
    cached = registry.cache / "npm" / f"onnxruntime-web-{VERSION}.tgz"
    cached.parent.mkdir(parents=True)
    cached.write_bytes(pinned[:-1])
    found = web_runtime.files()
    assert found["ort-wasm-simd-threaded.wasm"] == b"the runtime" and "ort.all.js" not in found
    assert cached.read_bytes() == pinned and "/a.tgz" in registry.requests
    registry.requests.clear()
    assert web_runtime.files() == found and registry.requests == []


@needs_npm
def test_another_package_of_that_name_is_refused(registry):
    registry.files["/a.tgz"] = package(wasm=b"something else")
    with pytest.raises(InputError, match="SHA-512"):
        web_runtime.files()
    assert not registry.cache.exists()


@needs_npm
def test_without_the_registry_or_npm_the_error_names_the_other_way(registry, monkeypatch):
    registry.files.clear()
    with pytest.raises(InputError, match=f"(?s)cannot fetch.*404.*{web_runtime.ARCHIVE_VARIABLE}"):
        web_runtime.files()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=f"(?s)not installed.*{web_runtime.ARCHIVE_VARIABLE}"):
        web_runtime.files()


def test_the_folder_has_all_that_its_page_loads(
    pinned, trained_run, scene, command, refusal, monkeypatch, tmp_path
):
    archive, out = tmp_path / "package.tgz", tmp_path / "page"
    monkeypatch.setenv(web_runtime.ARCHIVE_VARIABLE, str(archive))
    words = ["export", trained_run, "--out", out, "--format", "web"]
    archive.write_bytes(pinned + b"\0")
    assert "SHA-512" in refusal(*words) and not list(out.rglob("*.html"))
    archive.write_bytes(pinned)
    printed = command(*words)

    own = ("index.html", "web/page.js", "web/detector.js", "web/worker.js")
    text = "".join((out / name).read_text() for name in own)
    named = set(re.findall(r'["}](?:web/)?([\w.-]+\.(?:js|json|css|wasm))["`]', text))
    assert named == {path.name for path in (out / "web").iterdir() if path.suffix != ".txt"}
    assert f'MODEL = "{printed["path"].rpartition("/")[2]}"' in text
    assert "MIT License" in (out / "web/ort-LICENSE.txt").read_text()
    model = inference.load(out)
    assert model.detect(scene.pixels).class_names[0] == scene.name
    classes = json.loads((out / "web/settings.json").read_text())["classes"]
    assert {int(id_): entry["name"] for id_, entry in classes.items()} == model.class_names

    (out / "index.html").write_text("Now it is mine.")
    assert "index.html" in refusal(*words)
    assert (out / "index.html").read_text() == "Now it is mine."
