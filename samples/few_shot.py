"""Teaches a trained SSD a new set of classes from a few images, in a training loop of your own.

python samples/few_shot.py CONFIG CHECKPOINT test_data/train.record test_data/label_map.pbtxt OUT

CONFIG and CHECKPOINT (such as run/ckpt-3) are those of a model with a weight-shared box predictor
and a fixed input size. OUT becomes a folder that `object-detection predict` and `export` take.
"""

from __future__ import annotations

import os
import sys

import tensorflow as tf

from object_detection.builders import dataset_builder, model_builder
from object_detection.utils import config_util, label_map_util

IMAGES, STEPS = 8, 60
HEADS = tuple(
    f"WeightSharedConvolutionalBoxPredictor/WeightSharedConvolutional{head}Head"
    for head in ("Box", "Class")
)


def main(config_path: str, checkpoint: str, records: str, label_map: str, out: str) -> None:
    configs = config_util.get_configs_from_pipeline_file(config_path)
    ssd, reader = configs["model"].ssd, configs["train_input_config"]
    ssd.num_classes = max(label_map_util.get_label_map_dict(label_map).values())
    ssd.freeze_batchnorm = True  # A few images give poor statistics.
    reader.tf_record_input_reader.input_path[:] = [records]
    reader.shuffle = False
    for each in [reader, *configs["eval_input_configs"]]:
        each.label_map_path = os.path.abspath(label_map)
    model = model_builder.build(configs["model"], is_training=True)

    # Restore all but the class head, whose size depends on the classes.
    predictor = tf.train.Checkpoint(
        _base_tower_layers_for_heads=model._box_predictor._base_tower_layers_for_heads,
        _box_prediction_head=model._box_predictor._box_prediction_head,
    )
    kept = tf.train.Checkpoint(
        _feature_extractor=model._feature_extractor, _box_predictor=predictor
    )
    tf.train.Checkpoint(model=kept).restore(checkpoint).expect_partial()

    examples = list(dataset_builder.build(reader).take(IMAGES))
    prepared = [model.preprocess(tf.cast(e["image"][None], tf.float32)) for e in examples]
    images, shapes = (tf.concat(part, axis=0) for part in zip(*prepared, strict=True))
    boxes = [e["groundtruth_boxes"] for e in examples]
    classes = [tf.one_hot(e["groundtruth_classes"] - 1, ssd.num_classes) for e in examples]

    heads = [variable for variable in model.trainable_variables if variable.name.startswith(HEADS)]
    optimizer = tf.keras.optimizers.Adam(0.01)

    @tf.function
    def train_step() -> tf.Tensor:
        model.provide_groundtruth(groundtruth_boxes_list=boxes, groundtruth_classes_list=classes)
        with tf.GradientTape() as tape:
            loss = tf.add_n(list(model.loss(model.predict(images, shapes), shapes).values()))
        optimizer.apply_gradients(zip(tape.gradient(loss, heads), heads, strict=True))
        return loss

    for step in range(STEPS + 1):
        loss = train_step()
        if step % 20 == 0:
            print(f"step {step}: loss {loss:.3f}")

    config_util.save_pipeline_config(config_util.create_pipeline_proto_from_configs(configs), out)
    tf.train.CheckpointManager(tf.train.Checkpoint(model=model), out, max_to_keep=1).save()


if __name__ == "__main__":
    main(*sys.argv[1:])
