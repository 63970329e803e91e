"""Follows objects from frame to frame, with ByteTrack (arXiv:2110.06864) from `trackers`."""

from __future__ import annotations

import numpy as np

from object_detection.core import extras
from object_detection.inference.results import Result

_WEAK_SHARE = 0.5  # Of the threshold. Such detections keep a track alive, and are not reported.


def require() -> None:
    extras.require("trackers", "Tracking", "track")


class Tracker:
    """For one video. Give it every detection from `least_score`."""

    def __init__(self, threshold: float, rate: float) -> None:
        self._threshold, self.least_score = threshold, _WEAK_SHARE * threshold
        self._tracker = extras.require("trackers", "Tracking", "track").ByteTrackTracker(
            frame_rate=rate, track_activation_threshold=threshold, high_conf_det_threshold=threshold
        )

    def update(self, result: Result) -> Result:
        """Those from the threshold that have an id, which an object gets in its second frame."""
        detections = extras.require("supervision", "Tracking", "track").Detections(
            result.xyxy, confidence=result.scores, data={"row": np.arange(len(result))}
        )
        tracked, ids = self._tracker.update(detections), np.zeros(len(result), int)
        if len(tracked):
            ids[tracked.data["row"]] = tracked.tracker_id + 1  # The library counts from 0.
        result.track_ids = ids
        return result[(ids > 0) & (result.scores >= self._threshold)]
