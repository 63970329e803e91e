"""Puts `serve` under load, checks every answer, and sets its rate beside that of `predict`.

    python benchmarks/serve_load.py MODEL IMAGE_FOLDER [--requests 2000] [--clients 16]

A tenth of the requests are bad or oversized. Only the good ones count towards the rate, though the
time is that of all. `predict --nodraw` gets the same images as often, and its start-up is measured
on one image and taken off. The clients share the machine with the server. Memory is read from
Linux's /proc. The exit status is 1 if a check fails.
"""

from __future__ import annotations

import argparse
import collections
import concurrent.futures
import contextlib
import http.client
import io
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from object_detection.inference.server.limits import Limits

COMMAND = [sys.executable, "-m", "object_detection"]
LEAST_SHARE_OF_RATE = 0.8
MOST_GROWTH = 0.05  # From the second quarter of the requests to the last.


class Case(NamedTuple):
    kind: str
    body: bytes
    status: int
    detections: list[dict] | None = None
    target: str = "/detect"


class Outcome(NamedTuple):
    status: int
    content: bytes
    seconds: float
    megabytes: float  # Of the server, afterwards.


def predict(model: str, images: list[Path], scratch: Path) -> tuple[float, list[list[dict]]]:
    """The seconds from start to exit, and each image's entries."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "in").mkdir()
    for number, image in enumerate(images):
        os.symlink(image.absolute(), folder / "in" / f"{number}{image.suffix}")
    started = time.perf_counter()
    words = ["predict", model, folder / "in", "--out", folder / "out", "--nodraw"]
    subprocess.run([*COMMAND, *words], check=True, capture_output=True)
    seconds, entries = time.perf_counter() - started, [[] for _ in images]
    for entry in json.loads((folder / "out/detections.json").read_text()):
        entries[int(Path(entry["file_name"]).stem)].append(entry)
    return seconds, entries


def bad_cases(photo: bytes) -> list[Case]:
    huge = io.BytesIO()
    Image.new("1", (10_000, Limits.pixels // 10_000 + 1)).save(huge, "PNG")
    return [
        Case("empty", b"", 400),
        Case("noise", random.Random(0).randbytes(50_000), 400),
        Case("cut off", photo[: len(photo) // 2], 400),
        Case("bad threshold", photo, 400, target="/detect?threshold=high"),
        Case("too many pixels", huge.getvalue(), 413),
        Case("too many bytes", photo.ljust(Limits.image_bytes + 1, b"\0"), 413),
    ]


def load(model: str, cases: list[Case], clients: int) -> tuple[float, list[Outcome]]:
    """Answers are parsed later, to leave the cores to the server."""
    outcomes: dict[int, Outcome] = {}
    numbers = iter(range(len(cases)))

    def client(host: str, pid: int) -> None:
        with contextlib.closing(http.client.HTTPConnection(host, timeout=120)) as connection:
            for number in numbers:
                started = time.perf_counter()
                connection.request("POST", cases[number].target, cases[number].body)
                response = connection.getresponse()
                content, seconds = response.read(), time.perf_counter() - started
                outcomes[number] = Outcome(response.status, content, seconds, megabytes_of(pid))

    words = ["serve", model, "--port", "0", "--json"]
    with subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE) as server:
        try:
            host = json.loads(server.stdout.readline())["url"].removeprefix("http://")
            started = time.perf_counter()
            with concurrent.futures.ThreadPoolExecutor(clients) as pool:
                list(pool.map(client, [host] * clients, [server.pid] * clients))
            return time.perf_counter() - started, [outcomes[n] for n in range(len(cases))]
        finally:
            server.terminate()


def megabytes_of(pid: int) -> float:
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def is_right(case: Case, outcome: Outcome) -> bool:
    """A batch may round otherwise than a single image."""
    if outcome.status != case.status:
        return False
    answer = json.loads(outcome.content)
    if case.detections is None:
        return bool(answer["error"])
    return len(answer["detections"]) == len(case.detections) and all(
        any(
            found["category_name"] == entry["category_name"]
            and abs(found["score"] - entry["score"]) <= 1e-4
            and all(abs(a - b) <= 0.05 for a, b in zip(found["bbox"], entry["bbox"], strict=True))
            for found in answer["detections"]
        )
        for entry in case.detections
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("images", type=Path)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--clients", type=int, default=16)
    args = parser.parse_args()
    paths = sorted(p for p in args.images.iterdir() if p.suffix.lower() in (".jpg", ".png"))
    bad_count = args.requests // 10
    images = list(itertools.islice(itertools.cycle(paths), args.requests - bad_count))
    with tempfile.TemporaryDirectory() as scratch:
        start_up = min(predict(args.model, images[:1], Path(scratch))[0] for _ in range(2))
        whole, expected = predict(args.model, images, Path(scratch))
    contents = {path: path.read_bytes() for path in set(images)}
    cases = [Case("good", contents[p], 200, e) for p, e in zip(images, expected, strict=True)]
    cases += itertools.islice(itertools.cycle(bad_cases(contents[images[0]])), bad_count)
    random.Random(0).shuffle(cases)
    seconds, outcomes = load(args.model, cases, args.clients)

    by_kind = collections.defaultdict(list)
    for case, outcome in zip(cases, outcomes, strict=True):
        by_kind[case.kind].append(outcome)
    for kind, own in sorted(by_kind.items()):
        statuses = dict(collections.Counter(outcome.status for outcome in own))
        median = 1000 * statistics.median(outcome.seconds for outcome in own)
        print(f"{kind:16} {statuses!s:14} median {median:.0f} ms")
    wrong = len(cases) - sum(map(is_right, cases, outcomes))
    print(f"Wrong answers: {wrong} of {len(cases)}, with {sum(map(len, expected))} detections.")
    size = len(outcomes) // 4
    memory = [max(o.megabytes for o in outcomes[n * size : (n + 1) * size]) for n in range(4)]
    print(f"Most memory in each quarter: {', '.join(f'{mb:.0f}' for mb in memory)} MB.")
    served, predicted = len(images) / seconds, (len(images) - 1) / (whole - start_up)
    print(
        f"Images a second: serve {served:.1f}, predict {predicted:.1f}: {served / predicted:.0%}."
    )
    is_flat = memory[3] <= memory[1] * (1 + MOST_GROWTH)
    return 0 if not wrong and is_flat and served >= LEAST_SHARE_OF_RATE * predicted else 1


if __name__ == "__main__":
    sys.exit(main())
