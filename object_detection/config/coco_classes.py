"""COCO's classes, which published detectors are trained on (https://cocodataset.org)."""

from __future__ import annotations

from collections.abc import Mapping

from object_detection.config.families.center_net import COCO_KEYPOINTS
from object_detection.config.label_map import LabelMap
from object_detection.protos.string_int_label_map_pb2 import StringIntLabelMap

# By id, from 1. Ten ids were never labelled.
_LIST = """
person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light,
fire hydrant, -, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant,
bear, zebra, giraffe, -, backpack, umbrella, -, -, handbag, tie, suitcase, frisbee, skis,
snowboard, sports ball, kite, baseball bat, baseball glove, skateboard, surfboard,
tennis racket, bottle, -, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich,
orange, broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed, -,
dining table, -, -, toilet, -, tv, laptop, mouse, remote, keyboard, cell phone, microwave, oven,
toaster, sink, refrigerator, -, book, clock, vase, scissors, teddy bear, hair drier, toothbrush
"""
NAMES = {id_: name.strip() for id_, name in enumerate(_LIST.split(","), 1) if name.strip() != "-"}
COUNT = max(NAMES)

# Pascal VOC and Darknet spell six of them differently, and so do models that took their lists.
_SPELLINGS = {
    "airplane": "aeroplane",
    "motorcycle": "motorbike",
    "couch": "sofa",
    "potted plant": "pottedplant",
    "dining table": "diningtable",
    "tv": "tvmonitor",
}
_OTHER_SPELLING = _SPELLINGS | {other: name for name, other in _SPELLINGS.items()}
_PERSON_IN_THE_ZOO = "/m/01g317"  # What its configs have in `keypoint_class_name`.


def label_map(names: Mapping[int, str], place: str) -> LabelMap:
    """A map that shows `names`, and also knows COCO's classes by their other spelling."""
    proto, taken = StringIntLabelMap(), set(names.values())
    for id_, name in sorted(names.items()):
        other = _OTHER_SPELLING.get(name)
        if other is None or other in taken:
            proto.item.add(id=id_, name=name)
        else:
            proto.item.add(id=id_, name=other, display_name=name)
    return LabelMap(proto, place)


def of_zoo(num_classes: int, keypoints: bool = False) -> LabelMap | None:
    """The classes of a model of the TF2 Model Zoo, or None if no published one has that many."""
    if num_classes != COUNT and not (keypoints and num_classes == 1):
        return None
    known = label_map({id_: NAMES[id_] for id_ in NAMES if id_ <= num_classes}, "COCO's classes")
    if keypoints:
        person = known.proto.item[0]
        person.name, person.display_name = _PERSON_IN_THE_ZOO, person.name
        for index, label in enumerate(COCO_KEYPOINTS):
            person.keypoints.add(id=index, label=label)
    return known
