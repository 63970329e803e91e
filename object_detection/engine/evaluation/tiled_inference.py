"""Evaluation of a model that sees tiles: from the outcomes of tiles to the results of images."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from object_detection.core.types import Batch
from object_detection.engine import tiles
from object_detection.engine.evaluation import image_results
from object_detection.engine.evaluation.eval_step import Outcome
from object_detection.ops.tiles import Tiling
from object_detection.scoring.types import Found, ImageResult


class TileMerger:
    """Draws on `outcomes`, which hold every tile of every image in order, as images come."""

    def __init__(self, outcomes: Iterable[Outcome], tiling: Tiling) -> None:
        self._tiling = tiling
        self._tiles = (
            tile for outcome in outcomes for tile in image_results.by_image(outcome.detections)
        )

    def unbatch(self, images: Batch, *, with_masks: bool) -> Iterator[ImageResult]:
        """The next `images`, whole, with the merged detections of their tiles."""
        sizes = images.original_sizes.numpy().tolist()
        found = (self._next((height, width), with_masks) for height, width in sizes)
        return image_results.beside_truth(images, found, with_masks=with_masks)

    def _next(self, size: tuple[int, int], with_masks: bool) -> Found:
        by_tile = []
        for _ in self._tiling.windows(size):
            tile = next(self._tiles)
            tile = tile if with_masks else tile._replace(masks=None)
            by_tile.append(image_results.to_found(tile, self._tiling.size))
        return tiles.merge(by_tile, self._tiling, size)
