"""Which TensorFlow generation runs. Only TensorFlow 2 is supported."""


def is_tf1() -> bool:
    return False


def is_tf2() -> bool:
    return True
