"""Detection in overlapping tiles, and the merging of the results. NumPy, for any runtime.

Two tiles both see the region that they share, so two detections are of one object if they agree
there. That one test joins duplicates, a fragment and its whole, and the pieces of a large object.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from object_detection.ops.tiles import Tiling
from object_detection.scoring import masks, overlap
from object_detection.scoring.types import Found, Rle

_AGREEMENT = 0.5
# A box this close to a tile's edge, as a share of the overlap, may be cut by it.
_MARGIN = 1 / 8
# A piece with less than this share of the best piece's score does not enlarge the object.
_LEAST_PIECE_SCORE = 0.1
_OUTWARDS = np.array([-1, -1, 1, 1])


def detect(
    image: np.ndarray, tiling: Tiling, run: Callable[[np.ndarray], Sequence[Found]]
) -> Found:
    """What `run` finds in the tiles of `image` [H, W, channels], in the image's pixels.

    `run` takes a batch of tiles, and gives each one's detections in its own pixels. Where the
    image is smaller than a tile, the rest is black.
    """
    size = image.shape[0], image.shape[1]
    windows = tiling.windows(size)
    found: list[Found] = []
    for first in range(0, len(windows), tiling.batch_size):
        batch = windows[first : first + tiling.batch_size]
        tiles = np.zeros((len(batch), *tiling.size, image.shape[2]), image.dtype)
        for tile, (top, left, bottom, right) in zip(tiles, batch, strict=True):
            tile[: bottom - top, : right - left] = image[top:bottom, left:right]
        found += run(tiles)
    return merge(found, tiling, size)


def merge(by_tile: Sequence[Found], tiling: Tiling, size: tuple[int, int]) -> Found:
    """One detection an object, best first, from those of each of `tiling.windows(size)`."""
    return _TileDetections(by_tile, tiling, size).merged().best_first()


class _TileDetections:
    """The detections of all tiles, one a row, in the image's pixels. Masks stay the tiles' own."""

    def __init__(self, by_tile: Sequence[Found], tiling: Tiling, size: tuple[int, int]) -> None:
        self._tiling, self._size, self._grid = tiling, size, tiling.windows(size)
        moved = [_in_image(*pair) for pair in zip(by_tile, self._grid, strict=True)]
        self._found = _concatenated(moved)
        counts = [len(found.scores) for found in moved]
        self._rows_by_tile = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
        self._tiles = np.repeat(np.arange(len(moved)), counts)
        self._windows = self._grid[self._tiles]
        self._margin = tiling.overlap * _MARGIN
        # bool [d, 4]: the sides at which a box touches its tile's edge.
        self._touches = (self._windows - self._found.boxes) * _OUTWARDS <= self._margin

    def merged(self) -> Found:
        found = self._found
        pieces_by_row = {}
        boxes, scores = found.boxes.copy(), found.scores.copy()
        for rows in self._groups():
            pieces = self._pieces(rows)
            best = pieces[0]
            if len(pieces) > 1:
                boxes[best, :2] = found.boxes[pieces, :2].min(axis=0)
                boxes[best, 2:] = found.boxes[pieces, 2:].max(axis=0)
            elif self._is_left_to_another_tile(best, rows):
                continue
            scores[best] = found.scores[rows].max()
            pieces_by_row[best] = pieces
        result = found._replace(boxes=boxes, scores=scores).take(np.array([*pieces_by_row], int))
        if found.masks is not None:
            result = result._replace(masks=[*map(self._mask, pieces_by_row.values())])
        return self._with_keypoints(result, pieces_by_row.values())

    def _groups(self) -> list[list[int]]:
        """The rows of each object."""
        groups = {row: [row] for row in range(len(self._tiles))}
        for _, first, second in sorted(self._links(), reverse=True):
            # A tile has already told its own detections apart.
            if set(self._tiles[groups[first]]).isdisjoint(self._tiles[groups[second]]):
                joined = groups[first] + groups[second]
                groups |= dict.fromkeys(joined, joined)
        return [rows for row, rows in groups.items() if row == rows[0]]

    def _links(self) -> Iterator[tuple[float, int, int]]:
        """(strength, row, row) for each two detections that may be of one object."""
        found, grid = self._found, self._grid
        for one, other in np.argwhere(np.triu(overlap.intersection(grid, grid), 1)):
            first, first_parts, first_is_cut = self._towards(one, other)
            second, second_parts, second_is_cut = self._towards(other, one)
            iou = overlap.iou(first_parts, second_parts)
            # Pieces of a slanted or tapering object differ in width, so one need only lie in the
            # other.
            inside = np.maximum(
                overlap.ioa(first_parts, second_parts), overlap.ioa(second_parts, first_parts).T
            )
            agreement = np.where(first_is_cut[:, None] & second_is_cut, inside, iou)
            agree = (agreement >= _AGREEMENT) & (
                found.classes[first, None] == found.classes[second]
            )
            strength = (iou + agreement) * np.minimum.outer(
                found.scores[first], found.scores[second]
            )
            rows, columns = np.nonzero(agree)
            yield from zip(strength[agree], first[rows], second[columns], strict=True)

    def _towards(self, tile: int, neighbour: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the rows of `tile` that reach into `neighbour`: their numbers, their parts inside it,
        and whether they touch an edge beyond which it sees."""
        rows, window = self._rows_by_tile[tile], self._grid[neighbour]
        parts = _clipped(self._found.boxes[rows], window)
        reaching = overlap.area(parts) > 0
        sees_beyond = (window - self._grid[tile]) * _OUTWARDS > 0
        is_cut = (self._touches[rows] & sees_beyond).any(axis=1)
        return rows[reaching], parts[reaching], is_cut[reaching]

    def _pieces(self, rows: list[int]) -> list[int]:
        """The best of one object's `rows` whose tile holds them all, or else all but the weak."""
        if len(rows) == 1:
            return rows
        boxes, scores = self._found.boxes, self._found.scores
        rows = sorted(rows, key=lambda row: -scores[row])
        for row in rows:
            if ((boxes[rows] - self._windows[row]) * _OUTWARDS <= 0).all():
                return [row]
        return [row for row in rows if scores[row] >= _LEAST_PIECE_SCORE * scores[rows[0]]]

    def _is_left_to_another_tile(self, row: int, same_object: list[int]) -> bool:
        """Whether this may be a fragment, and a tile with a better view of it did not agree."""
        if not self._touches[row].any():
            return False
        for axis, length in enumerate(self._size):
            low, high = self._found.boxes[row, axis::2]
            starts, ends = self._grid[:, axis::2].T
            is_clear = (starts == 0) | (low - starts > self._margin)
            is_clear &= (ends == length) | (ends - high > self._margin)
            if is_clear.any() and not is_clear[self._tiles[same_object]].any():
                return True
        return False

    def _mask(self, pieces: list[int]) -> Rle:
        in_tiles = self._found.masks or ()
        return masks.union(
            [masks.placed(in_tiles[row], self._windows[row, :2], self._size) for row in pieces]
        )

    def _with_keypoints(self, result: Found, objects: Iterable[list[int]]) -> Found:
        """Takes each keypoint from the piece that saw it, and was surest of it."""
        points, point_scores = self._found.keypoints, self._found.keypoint_scores
        if points is None:
            return result
        # In the tile's own view a guess at a point beyond it ends up on the edge.
        windows = self._windows[:, None]
        clearance = np.minimum(points - windows[..., :2], windows[..., 2:] - points).min(axis=2)
        merit = clearance if point_scores is None else point_scores + (clearance > 0)
        rows = [
            np.take(pieces, np.nan_to_num(merit[pieces], nan=-np.inf).argmax(axis=0))
            for pieces in objects
        ]
        chosen = np.array(rows, int).reshape(len(rows), points.shape[1]), np.arange(points.shape[1])
        return result._replace(
            keypoints=points[chosen],
            keypoint_scores=None if point_scores is None else point_scores[chosen],
        )


def _in_image(found: Found, window: np.ndarray) -> Found:
    """Moves a tile's detections to `window`, and cuts them to it."""
    boxes = _clipped(found.boxes.astype(float) + np.tile(window[:2], 2), window)
    points = None if found.keypoints is None else found.keypoints + window[:2]
    return found._replace(boxes=boxes, keypoints=points).take(
        np.flatnonzero(overlap.area(boxes) > 0)
    )


def _clipped(boxes: np.ndarray, window: np.ndarray) -> np.ndarray:
    return np.clip(boxes, np.tile(window[:2], 2), np.tile(window[2:], 2))


def _concatenated(parts: Sequence[Found]) -> Found:
    fields = zip(*(part._replace(masks=None) for part in parts), strict=True)
    found = Found._make(None if each[0] is None else np.concatenate(each) for each in fields)
    if parts[0].masks is None:
        return found
    return found._replace(masks=[mask for part in parts for mask in part.masks or ()])
