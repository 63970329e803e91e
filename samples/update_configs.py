"""Writes samples/configs/ from the catalogue. Run it after changing a template or a recipe.

With --count, it also builds each architecture and records its number of parameters.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from object_detection.config import catalogue, families, label_map, parameter_counts
from object_detection.config.families import center_net
from object_detection.core import files

FOLDER = Path(__file__).resolve().parent / "configs"
# One of each kind. `object-detection models NAME` prints the other sizes and depths.
SAMPLES = (
    "anchorfree_resnet18",
    "ssd_mobilenet_v1",
    "ssd_mobilenet_v1_fpn",
    "ssd_mobilenet_v2",
    "ssd_mobilenet_v2_fpn",
    "ssd_mobilenet_v2_fpnlite",
    "ssd_mobilenet_v2_pets_keras",
    "ssd_resnet50_v1_fpn",
    "ssd_resnet101_v1_fpn",
    "ssd_resnet152_v1_fpn",
    "efficientdet_d0",
    "faster_rcnn_resnet50_v1",
    "faster_rcnn_resnet50_v1_fpn",
    "mask_rcnn_inception_resnet_v2",
    "centernet_resnet50_v1_fpn",
    "centernet_resnet50_v1_fpn_kpts",
    "yolov3",
    "yolov3_tiny",
    "detr_resnet50",
    "dfine_small",
    "rf_detr_nano",
)


def sample_texts() -> dict[str, str]:
    return {f"{model.name}.config": model.config_text() for model in map(catalogue.find, SAMPLES)}


def count_parameters(model: catalogue.Model) -> int:
    from object_detection.builders import model_builder

    config = model.config().model
    with tempfile.TemporaryDirectory() as folder:
        if "keypoints" in model.predicts:
            people = label_map.from_names(["person"])
            for index, label in enumerate(center_net.COCO_KEYPOINTS):
                people.proto.item[0].keypoints.add(id=index, label=label)
            families.set_keypoint_map_path(config, str(Path(folder, "label_map.pbtxt")))
            label_map.save(people, families.keypoint_map_path(config))
        built = model_builder.build(config, is_training=True)
    return sum(variable.shape.num_elements() for variable in built.trainable_variables)


def write_counts(counts: dict[str, int]) -> None:
    rows = "".join(f'    "{name}": {count:_},\n' for name, count in counts.items())
    text = f'"""{parameter_counts.__doc__}"""\n\nPARAMETER_COUNTS = {{\n{rows}}}\n'
    files.write_text(parameter_counts.__file__, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", action="store_true", help="also count parameters (slow)")
    args = parser.parse_args()
    for name, text in sample_texts().items():
        files.write_text(FOLDER / name, text)
    if args.count:
        models = {model.architecture: model for model in catalogue.models()}
        write_counts({name: count_parameters(model) for name, model in models.items()})


if __name__ == "__main__":
    main()
