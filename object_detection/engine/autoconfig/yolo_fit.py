"""What a YOLO model takes from the data: its anchors, and the sizes that it trains at."""

from __future__ import annotations

from object_detection.config import recipes, support, yolo_anchors
from object_detection.core.log import logger
from object_detection.data import anchor_clusters
from object_detection.engine.autoconfig.facts import DataFacts
from object_detection.engine.autoconfig.sizing import Frame

_STRIDE = 32


def fit(recipe: recipes.Recipe, facts: DataFacts, frame: Frame) -> recipes.Recipe:
    sizes = facts.object_sizes * frame.size
    count = support.YOLO_SCALES[recipe["extractor"]] * yolo_anchors.PER_SCALE
    anchors = anchor_clusters.cluster(sizes, count)
    fitness = anchor_clusters.mean_iou(sizes, anchors)
    logger.info("Clustered %d anchors. An object's best has a mean IoU of %.2f.", count, fitness)
    side = max(frame.size)
    reach = side // 4 // _STRIDE * _STRIDE
    return {
        "anchors": yolo_anchors.to_text(anchors.tolist()),
        "train_extras": recipes.multi_scale(side - reach, side + reach) if reach else "",
    }
