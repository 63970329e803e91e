"""Virtual CPUs, which stand in for several GPUs."""

from __future__ import annotations

import tensorflow as tf


def use_virtual_cpus(count: int = 2) -> list[str]:
    """Splits the CPU into `count` devices and returns their names.

    TensorFlow allows this only before its first operation, so call it when the tests start.
    """
    cpu = tf.config.list_physical_devices("CPU")[0]
    wanted = [tf.config.LogicalDeviceConfiguration()] * count
    if tf.config.get_logical_device_configuration(cpu) != wanted:
        tf.config.set_logical_device_configuration(cpu, wanted)
    return [f"/cpu:{index}" for index in range(count)]
