"""TFRecord files of `tf.train.Example`s: writing, reading, decoding and surveying them."""
