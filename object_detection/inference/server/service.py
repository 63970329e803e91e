"""The model behind the endpoints: who may wait for it, and which images it takes."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import io
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from PIL import Image

from object_detection.core import parallel
from object_detection.core.errors import InputError
from object_detection.data.annotations import deep_pictures, pictures
from object_detection.inference import Model, Result, detecting
from object_detection.inference.server.limits import Limits, Refusal

_LARGE = 16_000_000  # Pixels. A model may need 30 bytes for each, so these go one at a time.

_Answer = TypeVar("_Answer")


class Service:
    """Only the event loop's thread calls it, so counting needs no lock."""

    def __init__(self, model: Model, threshold: float, tile: int | None, limits: Limits) -> None:
        self.model, self.threshold, self.limits = model, threshold, limits
        self.waiting = 0
        self._tile, tiling = tile, detecting.tiling_of(model, tile)
        self._least_side = max(tiling.size) if tiling else 1
        # One more than the model has streams, to decode meanwhile.
        self._workers = concurrent.futures.ThreadPoolExecutor(parallel.streams() + 1, "detect")
        self._for_large = concurrent.futures.ThreadPoolExecutor(1, "detect_large")

    def warm_up(self) -> None:
        """A model's first image is slow, and shows a fault in the options."""
        self.model.detect(Image.new("RGB", (320, 240)), self.threshold, self._tile)

    @contextlib.contextmanager
    def place_in_queue(self) -> Iterator[None]:
        if self.waiting >= self.limits.waiting:
            raise Refusal(503, "Too many requests are waiting. Try again in a second.")
        self.waiting += 1
        try:
            yield
        finally:
            self.waiting -= 1

    async def detect(
        self, content: bytes, answer: Callable[[Result], _Answer], **options: Any
    ) -> _Answer:
        """`answer` runs in the worker, so that no decoded image outlives its turn."""
        options = {"threshold": self.threshold, "tile": self._tile} | options
        try:
            # Not in a worker: a refusal does not wait for its turn.
            pixels = await asyncio.to_thread(
                _pixels_within, content, self.limits.pixels, self._least_side
            )
            workers = self._for_large if pixels > _LARGE else self._workers
            work = workers.submit(lambda: answer(self.model.detect(content, **options)))
            return await asyncio.wrap_future(work)
        except InputError as error:
            raise Refusal(400, error.problem) from None


def _pixels_within(content: bytes, limit: int, least_side: int) -> int:
    """By the header alone. A sliver of an image costs as much as the tiles that it fills."""
    too_many = f"The image has more than {limit:,} pixels, which is the limit."
    try:
        header = pictures.inspect(io.BytesIO(content), decode=False)
    except InputError as error:
        if isinstance(error.__context__, Image.DecompressionBombError):
            raise Refusal(413, too_many) from None
        raise
    pixels = max(header.width, least_side) * max(header.height, least_side)
    if content[:4] in deep_pictures.TIFF_STARTS:
        with deep_pictures.open_tiff(io.BytesIO(content)) as tiff:
            pixels *= max(tiff.planes // 4, 1) if tiff else 1  # It may have hundreds of bands.
    if pixels > limit:
        raise Refusal(413, too_many)
    return pixels
