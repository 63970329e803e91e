"""Fails unless Chromium plays to its end a video as `predict` writes it, in the right colours."""

import tempfile
from pathlib import Path

import chromium
import numpy as np

from object_detection.inference import video

COLOR = (200, 40, 90)
PLAY = """new Promise((resolve) => {
  const video = document.querySelector("video");
  video.onerror = () => resolve(video.error.message);
  video.onended = () => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(video, 0, 0, 1, 1);
    resolve([video.videoWidth, video.duration, ...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
  };
  video.src = "clip.mp4";
  video.play();
})"""

with tempfile.TemporaryDirectory() as folder:
    with video.writing(Path(folder, "clip.mp4"), 10) as write:
        for _ in range(5):
            write(np.full((121, 161, 3), COLOR, np.uint8))
    (page := Path(folder, "page.html")).write_text("<video muted></video>")
    with chromium.tab("--allow-file-access-from-files") as tab:
        tab.open(page.as_uri())
        played = tab.run(PLAY)
print("Width, seconds and colour:", played)
assert played[:2] == [162, 0.5] and np.allclose(played[2:], COLOR, atol=6)
