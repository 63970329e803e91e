"""Fails unless the web export and the page of `serve` find a run's detections in Chromium.

python .ci/pages_detect.py MODEL_DIR [IMAGE ...] [--exported DIR] [--pictures DIR]

Without images it draws shapes, as the demo's run knows them. It needs `chromium`, and `npm`.
"""

import argparse
import base64
import contextlib
import functools
import http.server
import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import chromium
import numpy as np
from PIL import Image

from object_detection import api, inference
from object_detection.config.export_formats import FLOAT, INT8, Tolerance
from object_detection.data import drawn
from object_detection.exporting.agreement import Agreement
from object_detection.scoring.types import Found

MARKUP = '<img src="x"> & <b>co</b>'
# Runs `action`, and gives the next detections that the page shows.
AFTER = """new Promise((resolve) => {
  document.addEventListener("detections", (event) => resolve(event.detail), { once: true });
  %s;
})"""
STATUS_AFTER = """(async () => {
  const status = document.getElementById("status");
  while (status.textContent.startsWith("%s")) await new Promise((go) => setTimeout(go, 50));
  return status.textContent;
})()"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("images", nargs="*", type=Path)
    parser.add_argument("--exported", type=Path, help="the run's web export, if there is one")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        folder = args.exported or Path(api.export(args.run, scratch / "web", "web").path).parent
        images = args.images or drawn_images(scratch)
        images.append(on_its_side(images[0], scratch / "turned.jpg"))
        model, film = inference.load(args.run), scratch / "camera.mjpeg"
        Image.open(images[0]).convert("RGB").save(film, "JPEG", quality=98)
        camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        with chromium.tab(*camera, f"--use-file-for-fake-video-capture={film}") as tab:
            hosts = {
                "export": hosting(folder, isolated=False),
                "export with threads": hosting(folder, isolated=True),
                "serve": serving(folder),
            }
            for name, host in hosts.items():
                with host as url:
                    print(f"{name}:")
                    picture = (args.pictures or scratch) / f"{name}.png"
                    check_page(tab, url, model, images, picture)
            with hosting(folder, isolated=False, class_name=MARKUP) as url:
                check_names_are_text(tab, url, images[0])
            tab.open((folder / "index.html").absolute().as_uri())
            text = tab.run("document.body.innerText")
            require("http.server" in text and "Choose" not in text, f"As a file it says: {text}")
            tab.save_picture((args.pictures or scratch) / "file.png")


def require(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


def drawn_images(folder: Path) -> list[Path]:
    paths = [folder / f"{number}.jpg" for number in range(4)]
    for path, image in zip(paths, drawn.images(4, size=(240, 320), seed=7), strict=True):
        path.write_bytes(image.content)
    return paths


def on_its_side(source: Path, path: Path) -> Path:
    """As a phone stores a photo."""
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(source).convert("RGB").rotate(90, expand=True).save(path, exif=exif, quality=95)
    return path


@contextlib.contextmanager
def hosting(folder: Path, isolated: bool, class_name: str = "") -> Iterator[str]:
    """Below a path of its own, as on a shared site. `class_name` replaces every class's."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            if not (class_name and self.path.endswith("settings.json")):
                return super().do_GET()
            settings = json.loads((folder / "web/settings.json").read_text())
            for entry in settings["classes"].values():
                entry["name"] = class_name
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(settings).encode())

        def end_headers(self) -> None:
            if isolated:
                self.send_header("Cross-Origin-Opener-Policy", "same-origin")
                self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
            super().end_headers()

        def log_message(self, *_: object) -> None:
            pass

    handler = functools.partial(Handler, directory=folder.absolute().parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{folder.name}/"
        server.shutdown()


@contextlib.contextmanager
def serving(model: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "object_detection", "serve", model, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"] + "/"
        finally:
            server.kill()


def load(tab: chromium.Tab, url: str) -> None:
    tab.open(url)
    status = tab.run(STATUS_AFTER % "Loading")
    require(status == "Ready.", f"The page says: {status}")


def dropping(content: bytes) -> str:
    return f"""const dataTransfer = new DataTransfer();
    const text = atob("{base64.b64encode(content).decode()}");
    const bytes = Uint8Array.from(text, (character) => character.charCodeAt());
    dataTransfer.items.add(new File([bytes], "dropped"));
    document.body.dispatchEvent(new DragEvent("drop", {{ dataTransfer, bubbles: true }}))"""


def sliding(value: float) -> str:
    return f"""const slider = document.getElementById("threshold");
    slider.value = {value};
    slider.dispatchEvent(new Event("input"))"""


def choose(tab: chromium.Tab, path: Path) -> list[dict]:
    tab.run(f"void (window.chosen = {AFTER % ''})")
    field = tab.call("Runtime.evaluate", expression='document.getElementById("file")')["result"]
    tab.call("DOM.setFileInputFiles", files=[str(path.absolute())], objectId=field["objectId"])
    return tab.run("chosen")


def check_page(
    tab: chromium.Tab, url: str, model: inference.Model, images: list[Path], picture: Path
) -> None:
    load(tab, url)
    chosen, threshold = choose(tab, images[0]), model.threshold or 0.5
    tab.save_picture(picture)
    start = tab.run('document.getElementById("threshold").valueAsNumber')
    require(abs(start - threshold) < 1e-6, f"The slider starts at {start}, not at {threshold}.")
    every = tab.run(AFTER % sliding(0))
    above = [entry for entry in every if entry["score"] >= threshold]
    require(chosen and chosen == above, "The slider does not choose the detections.")
    rows = tab.run('[...document.querySelectorAll("td:first-child")].map((td) => td.textContent)')
    require(rows == [model.class_names[entry["category_id"]] for entry in every], f"Rows: {rows}")

    dropped = {path: tab.run(AFTER % dropping(path.read_bytes())) for path in images}
    compare("dropped files", model, dropped, FLOAT)
    print(f"  The last: {tab.run(STATUS_AFTER % 'Detecting')}")
    tab.run(f"{{ {dropping(b'no picture')} }}")
    require("cannot read" in tab.run(STATUS_AFTER % "Detecting"), "A bad file is not explained.")

    press = 'document.getElementById("camera").click()'
    tab.run(AFTER % press)
    compare("the camera", model, {images[0]: tab.run(AFTER % "")}, INT8)  # Video changes colours.
    tab.run(press)

    sent = [event["request"] for event in tab.seen("Network.requestWillBeSent")]
    away = [r["url"] for r in sent if not r["url"].startswith((url, "blob:", "data:"))]
    require(not away, f"The page asks for {away}.")
    runs_model = any(request["url"].endswith(".onnx") for request in sent)
    posts = any(request["method"] != "GET" for request in sent)
    require(runs_model != posts, "The page must either load the model or send the pictures.")
    logged = [event["entry"] for event in tab.seen("Log.entryAdded")]
    faults = [entry for entry in logged if entry["level"] == "error"]
    require(not (faults := faults + tab.seen("Runtime.exceptionThrown")), f"Errors: {faults}")


def compare(
    what: str, model: inference.Model, shown: dict[Path, list[dict]], tolerance: Tolerance
) -> None:
    agreement = Agreement(tolerance)
    for path, entries in shown.items():
        expected = model.detect(path, 0.05, tile=0)
        x, y, width, height = np.reshape([entry["bbox"] for entry in entries], (-1, 4)).T
        ids, scores = (np.array([e[key] for e in entries]) for key in ("category_id", "score"))
        found = Found(np.column_stack([y, x, y + height, x + width]), ids, scores)
        agreement.add(Found(expected.boxes, expected.class_ids, expected.scores), found)
    hits = agreement.in_export
    print(f"  In {what} it finds {sum(hits)} of the checkpoint's {len(hits)} detections.")
    require(hits and agreement.holds, "The page and the checkpoint disagree.")


def check_names_are_text(tab: chromium.Tab, url: str, image: Path) -> None:
    load(tab, url)
    choose(tab, image)
    cell = tab.run(
        "(({ textContent, children }) => [textContent, children.length])(found.rows[1].cells[0])"
    )
    require(cell == [MARKUP, 0], f"A class name became {cell}.")


if __name__ == "__main__":
    main()
