r"""Converts COCO annotations to sharded records.

    python -m object_detection.dataset_tools.create_coco_tf_record \
        --train_annotations_file=annotations/instances_train2017.json --train_image_dir=train2017 \
        --output_dir=records

A split without an annotation file is left out. `object-detection convert` also writes a label map.
"""

from __future__ import annotations

import sys

from absl import app, flags

from object_detection.core.exits import exit_status
from object_detection.data.records import coco_records

for _split in ("train", "val", "test"):
    flags.DEFINE_string(f"{_split}_image_dir", "", f"The folder of the {_split} images.")
for _split in ("train", "val", "testdev"):
    flags.DEFINE_string(f"{_split}_annotations_file", "", f"The JSON file of the {_split} split.")
for _split in ("train", "val"):
    flags.DEFINE_string(f"{_split}_keypoint_annotations_file", "", f"Keypoints to add to {_split}.")
    flags.DEFINE_string(
        f"{_split}_densepose_annotations_file", "", f"DensePose to add to {_split}."
    )
flags.DEFINE_string("output_dir", "/tmp/", "Where the records go.")
flags.DEFINE_boolean("include_masks", False, "Write a PNG mask for each object.")
flags.DEFINE_boolean("remove_non_person_annotations", False, "In train and val, keep only people.")
flags.DEFINE_boolean("remove_non_person_images", False, "In train and val, need a person.")
flags.DEFINE_boolean("overwrite", False, "Replace records that other programs wrote.")

FLAGS = flags.FLAGS


def _run() -> None:
    labelled = [
        coco_records.Split(
            f"coco_{split}.record",
            shards,
            getattr(FLAGS, f"{split}_annotations_file"),
            getattr(FLAGS, f"{split}_image_dir"),
            getattr(FLAGS, f"{split}_keypoint_annotations_file"),
            getattr(FLAGS, f"{split}_densepose_annotations_file"),
            only_people=FLAGS.remove_non_person_annotations,
            only_images_with_people=FLAGS.remove_non_person_images,
        )
        for split, shards in (("train", 100), ("val", 50))
    ]
    test = coco_records.Split(
        "coco_testdev.record", 50, FLAGS.testdev_annotations_file, FLAGS.test_image_dir
    )
    coco_records.write(
        [*labelled, test], FLAGS.output_dir, masks=FLAGS.include_masks, overwrite=FLAGS.overwrite
    )


def main(_: list[str]) -> None:
    if status := exit_status(_run):
        sys.exit(status)


if __name__ == "__main__":
    app.run(main)
