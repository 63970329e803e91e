"""Shows that a model can learn five COCO images by heart.

    python benchmarks/few_images.py instances.json IMAGES dfine_nano OUT
    python benchmarks/few_images.py instances.json IMAGES MODEL OUT --minutes 5

With --minutes, any model trains as `train` fits it. Without, a detection transformer starts from
random weights. It takes the first images in which no object is tiny, so that a small input will
do. The last lines are the scores on those same images.
"""

from __future__ import annotations

import argparse
import json
import math
import pathlib
import shutil

from object_detection.cli.main import main as command
from object_detection.config import catalogue, label_map, pipeline

_IMAGES, _SMALLEST_OBJECT = 5, 40  # The second is in pixels.


def few_of(coco: dict) -> dict:
    sides = ((x["image_id"], math.sqrt(x["bbox"][2] * x["bbox"][3])) for x in coco["annotations"])
    with_tiny = {image for image, side in sides if side < _SMALLEST_OBJECT}
    images = [image for image in coco["images"] if image["id"] not in with_tiny][:_IMAGES]
    ids = {image["id"] for image in images}
    return coco | {
        "images": images,
        "annotations": [each for each in coco["annotations"] if each["image_id"] in ids],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in "annotations", "images", "model", "out":
        parser.add_argument(name)
    parser.add_argument("--side", type=int, default=160)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rate", type=float, default=0.001)
    parser.add_argument("--minutes")
    args = parser.parse_args()
    out = pathlib.Path(args.out)
    out.mkdir(parents=True)
    few = out / "instances.json"
    few.write_text(json.dumps(few_of(json.loads(pathlib.Path(args.annotations).read_text()))))
    data, run = str(out / "data"), str(out / "run")
    command(["convert", str(few), "--images", args.images, "--out", data, "--val_fraction", "0"])
    if args.minutes:
        shutil.copy(out / "data/train.record", out / "data/val.record")
        flags = ["--model", args.model, "--minutes", args.minutes, "--set", "train_config.seed=1"]
        command(["train", data, "--model_dir", run, *flags])
    else:
        command(["train", from_random_weights(args, out), "--model_dir", run])
    command(["evaluate", run])


def from_random_weights(args: argparse.Namespace, out: pathlib.Path) -> str:
    """Writes a transformer's config, and returns its path."""
    config = catalogue.find(args.model).config()
    model, training, names = config.model.detr, config.train_config, out / "data/label_map.pbtxt"
    model.num_classes = label_map.load(names).max_id
    model.image_resizer.fixed_shape_resizer.height = args.side
    model.image_resizer.fixed_shape_resizer.width = args.side
    model.feature_extractor.freeze_batchnorm = False
    for field in "fine_tune_checkpoint", "freeze_variables", "data_augmentation_options":
        training.ClearField(field)
    training.optimizer.ClearField("learning_rate_multiplier")
    if model.HasField("rf_detr"):  # Random features tell five images apart, and save most time.
        model.rf_detr.query_groups = 1
        training.freeze_variables.append("/dinov2/")
    rate = training.optimizer.adam_optimizer.learning_rate.cosine_decay_learning_rate
    rate.learning_rate_base, rate.warmup_learning_rate = args.rate, args.rate / 10
    training.num_steps = rate.total_steps = args.steps
    training.batch_size, training.seed, rate.warmup_steps = _IMAGES, 1, args.steps // 20
    for reader in config.train_input_reader, config.eval_input_reader[0]:
        reader.label_map_path = str(names)
        reader.tf_record_input_reader.input_path[:] = [str(out / "data/train.record")]
    pipeline.save(config, out / "pipeline.config")
    return str(out / "pipeline.config")


if __name__ == "__main__":
    main()
