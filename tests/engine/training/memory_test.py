import pathlib
import re

import pytest
import tensorflow as tf

from object_detection.engine.training import memory


def test_the_estimate_counts_the_forward_pass_alone():
    kernel = tf.Variable(tf.ones([3, 5]))

    @tf.function(autograph=False)
    def step(rows):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.nn.relu(rows @ kernel))
        return tape.gradient(loss, kernel)

    graph = step.get_concrete_function(tf.TensorSpec([100, 3])).graph
    assert memory.of_step(graph) == 2 * 100 * 5 * 4


@pytest.mark.skipif(
    not pathlib.Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="It has no huge pages."
)
def test_huge_pages_are_asked_for_and_not_touched(monkeypatch):
    blocks, empty, size = [], tf.raw_ops.Empty, 512 << 20

    def kept(**options):  # Without oneDNN, the memory would go back to the system at once.
        blocks.append(empty(**options))
        return blocks[-1]

    def resident():
        status = pathlib.Path("/proc/self/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) << 10

    monkeypatch.setattr(tf.raw_ops, "Empty", kept)
    before = resident()
    memory.use_huge_pages(size)
    assert resident() - before < size / 2
    regions = re.findall(
        r"^Size:\s+(\d+) kB.*?^VmFlags:(.*?)$",
        pathlib.Path("/proc/self/smaps").read_text(),
        re.DOTALL | re.MULTILINE,
    )
    assert any(
        int(kilobytes) << 10 >= size for kilobytes, flags in regions if "hg" in flags.split()
    )
