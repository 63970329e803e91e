"""Internal: reading, writing and checking configs and label maps, without TensorFlow."""
