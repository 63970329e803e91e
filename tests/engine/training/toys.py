"""Users' models of a few variables, which keep tests of the trainer cheap."""

import tensorflow as tf
import tf_keras

from object_detection.core.model import DetectionModel


class Toy(DetectionModel):
    def __init__(self, model_config, is_training):
        super().__init__(model_config.ssd.num_classes)
        self.is_training = is_training
        self.make_variables()

    def preprocess(self, inputs):
        return tf.image.resize(inputs, (8, 8)) / 255, tf.constant([[8, 8, 3]])

    def postprocess(self, prediction_dict, true_image_shapes):
        boxes = prediction_dict["boxes"][:, None]
        ones = tf.ones_like(boxes[..., 0])
        return {
            "detection_boxes": boxes,
            "detection_scores": ones,
            "detection_classes": 0 * ones,
            "num_detections": ones[:, 0],
        }

    def regularization_losses(self):
        return []

    def restore_from_objects(self, fine_tune_checkpoint_type="detection"):
        return {"model": self}

    def restore_map(self, *args, **kwargs):
        raise NotImplementedError

    def updates(self):
        return []


class Regressor(Toy):
    """Guesses the first box of each image. Its variables appear when it is first called."""

    def make_variables(self):
        self.conv = tf_keras.layers.Conv2D(2, 3, name="backbone_conv")
        self.norm = tf_keras.layers.BatchNormalization(name="backbone_norm")
        self.head = tf_keras.layers.Dense(4, name="head")

    def predict(self, preprocessed_inputs, true_image_shapes):
        features = self.norm(self.conv(preprocessed_inputs), training=self.is_training)
        return {"boxes": self.head(tf.reduce_mean(tf.nn.relu(features), (1, 2)))}

    def loss(self, prediction_dict, true_image_shapes):
        wanted = tf.stack([boxes[0] for boxes in self.groundtruth_lists("boxes")])
        return {"Loss/box_loss": tf.reduce_mean(tf.square(prediction_dict["boxes"] - wanted))}


class FrozenRegressor(Regressor):
    """Its batch norm uses stored statistics, so no image of a batch affects another."""

    def __init__(self, model_config, is_training):
        super().__init__(model_config, is_training=False)


class Walker(Toy):
    """Under plain gradient descent at rate 1, `bias` equals the step. Evaluation likes 3 best."""

    def make_variables(self):
        self.position = tf.Variable(0.0, name="bias")

    def predict(self, preprocessed_inputs, true_image_shapes):
        return {"boxes": tf.zeros_like(preprocessed_inputs[:, 0, :4, 0]) + [0, 0, 1, 1]}

    def loss(self, prediction_dict, true_image_shapes):
        return {"Loss/walk": self.training_loss() if self.is_training else (self.position - 3) ** 2}

    def training_loss(self):
        return -self.position
