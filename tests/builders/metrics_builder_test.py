import numpy as np
import pytest
from google.protobuf import text_format

from object_detection.builders import metrics_builder
from object_detection.config import label_map, support
from object_detection.core.errors import InputError
from object_detection.protos.eval_pb2 import EvalConfig
from object_detection.scoring.types import Found, ImageResult, Objects

LABELS = label_map.parse("""
    item { id: 1 name: "cat" }
    item { id: 3 name: "/m/1" display_name: "person"
           keypoints { id: 1 label: "nose" } keypoints { id: 2 label: "toe" } }
""")


def build(text, labels=LABELS):
    return metrics_builder.build(text_format.Parse(text, EvalConfig()), labels, 3)


def keypoint_metric(name="person", **sigmas):
    entries = [f'keypoint_label_to_sigmas {{ key: "{k}" value: {v} }}' for k, v in sigmas.items()]
    metric = f'coco_keypoint_metrics {{ class_label: "{name}" {" ".join(entries)} }}'
    return f"parameterized_metric {{ {metric} }}"


def test_every_listed_metric_set_has_its_own_tags():
    board = build(f"metrics_set: {list(support.METRICS)}")
    assert [next(iter(scores.tags)) for scores in board.result().sets] == [
        "DetectionBoxes_Precision/mAP",
        "DetectionMasks_Precision/mAP",
        "PascalBoxes_Precision/mAP@0.5IOU",
        "WeightedPascalBoxes_Precision/mAP@0.5IOU",
        "PascalMasks_Precision/mAP@0.5IOU",
        "WeightedPascalMasks_Precision/mAP@0.5IOU",
        "OpenImagesV2_Precision/mAP@0.5IOU",
    ]


def test_class_names_are_always_distinct():
    assert build("", None).names == {1: "category_1", 2: "category_2", 3: "category_3"}
    assert build("", label_map.from_names("aab")).names == {1: "a (1)", 2: "a (2)", 3: "b"}


@pytest.mark.parametrize(("sigmas", "ap"), [({}, 0.4), ({"nose": 0.5, "toe": 0.05}, 1)])
def test_each_keypoint_takes_its_own_sigma(sigmas, ap):
    # The nose is 10 pixels off. At sigma 0.05 the similarity is (exp(-1) + 1) / 2 = 0.68.
    board = build(
        keypoint_metric(**sigmas) + 'super_categories { key: "all" value: "cat, person" }'
    )
    box, classes, points = np.array([[0.0, 0, 50, 100]]), np.array([3]), np.full((1, 3, 2), 20.0)
    found = Found(box, classes, np.ones(1), keypoints=points + [[99, 99], [10, 0], [0, 0]])
    board.add(ImageResult(Objects(box, classes, keypoints=points), found))
    tags = board.result().tags
    assert tags["Keypoints_Precision/mAP ByCategory/person"] == pytest.approx(ap)
    assert tags["DetectionBoxes_PerformanceBySuperCategory/all"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('metrics_set: "lvis_mask_metrics"', "(?s)LVIS.*coco_mask_metrics"),
        ('metrics_set: "coco_detection_metric"', "nearest.*`coco_detection_metrics`"),
        ('super_categories { key: "a" value: "cat,persn" }', "(?s)no class 'persn'.*'person'"),
        (keypoint_metric("cat"), "no keypoints for 'cat'"),
        (keypoint_metric(nose=0.1), "no sigma above 0 for 'toe'"),
    ],
)
def test_faults_name_the_fix(text, message):
    with pytest.raises(InputError, match=message):
        build(text)
