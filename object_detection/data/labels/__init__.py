"""Writes annotations as COCO, YOLO, Pascal VOC or Label Studio files, without TensorFlow."""

from object_detection.data.labels.coco import CocoWriter
from object_detection.data.labels.label_studio import LabelStudioWriter
from object_detection.data.labels.voc import VocWriter
from object_detection.data.labels.writer import Writer
from object_detection.data.labels.yolo import YoloWriter

WRITERS: dict[str, type[Writer]] = {
    "coco": CocoWriter,
    "yolo": YoloWriter,
    "voc": VocWriter,
    "label_studio": LabelStudioWriter,
}
