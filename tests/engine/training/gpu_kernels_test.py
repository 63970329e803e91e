"""No large tensor of a training step leaves the GPU, by TensorFlow's own list of kernels.

The Linux wheel has that list on any machine. The steps are traced at a real size, and never run.
Suppression asks for the CPU itself, and first takes only 8 boxes there for each that is wanted.
"""

import collections
import functools
import math

import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.framework import kernels

from object_detection import testing
from object_detection.builders import model_builder, optimizer_builder
from object_detection.compat import adapters
from object_detection.config import families
from object_detection.engine.training import feed, step
from object_detection.engine.training.devices import Devices

BATCH, SIDE, OBJECTS = 16, 512, 100
# A value for each anchor or cell of a batch is large. A few for each object are not.
LARGE = 50_000
UNKNOWN_SIDE = 5_000  # So [B, ?] is large, and [?, 4] is not.

# What real configs have, and the tiny ones lack.
RCNN = """first_stage_max_proposals: 300 second_stage_batch_size: 64 maxpool_kernel_size: 2
  clip_anchors_to_image: false feature_extractor { fpn { max_level: 3 } }
  first_stage_anchor_generator { multiscale_anchor_generator { max_level: 3 } }"""
SETTINGS = {
    "mask_rcnn": RCNN,
    "center_net_keypoints": "mask_estimation_task { classification_loss { weighted_softmax {} } }",
}
# The steps of the two above hold all the ops of these.
COVERED = {"faster_rcnn", "center_net"}

SSD_LOSSES = {
    "aligned": """add_background_class: false matcher { task_aligned_matcher {} }
      loss { classification_loss { quality_focal {} }
             localization_loss { decoded_iou { kind: GIOU } } }""",
    "mined": """matcher { bipartite_matcher {} } loss { classification_loss { weighted_sigmoid {} }
      hard_example_miner { num_hard_examples: 3000 max_negatives_per_positive: 3 } }""",
    "sampled": "loss { random_example_sampler {} expected_loss_weights: EXPECTED_SAMPLING }",
}


@functools.cache
def gpu_kernels():
    """By op, best first: the values that a kernel takes for attributes, and its host arguments."""
    found, registered = collections.defaultdict(list), kernels.get_all_registered_kernels().kernel
    for device in "GPU", "DEFAULT":  # The second serves any device but the CPU.
        fitting = [each for each in registered if each.device_type == device and not each.label]
        for kernel in sorted(fitting, key=lambda kernel: -kernel.priority):
            lists = {each.name: each.allowed_values.list for each in kernel.constraint}
            needs = {name: {*x.type, *x.s, *x.i, *x.b} for name, x in lists.items()}
            found[kernel.op].append((needs, set(kernel.host_memory_arg)))
    return found


@pytest.fixture(autouse=True)
def only_with_gpu_kernels():
    if not tf.test.is_built_with_cuda():
        pytest.skip("This build of TensorFlow has no GPU kernels.")


def tensors_on_the_host(op):
    """All of an op without a GPU kernel, or those that its kernel wants in host memory."""

    @functools.cache
    def values(name):
        return {getattr(x, "as_datatype_enum", x) for x in tf.nest.flatten(op.get_attr(name))}

    for needs, on_host in gpu_kernels()[op.type]:
        if all(values(name) <= allowed for name, allowed in needs.items()):
            return [tensor for name, tensor in arguments(op) if name in on_host] if on_host else []
    return [*op.inputs, *op.outputs]


def arguments(op):
    """Each input and output, after the name of its argument."""
    for declared, tensors in (op.op_def.input_arg, op.inputs), (op.op_def.output_arg, op.outputs):
        remaining = iter(tensors)
        for argument in declared:
            count = op.get_attr(argument.number_attr) if argument.number_attr else 1
            count = len(op.get_attr(argument.type_list_attr)) if argument.type_list_attr else count
            yield from ((argument.name, next(remaining)) for _ in range(count))


def is_large(tensor):
    shape = tensor.shape
    for reader in tensor.consumers():
        if reader.type == "EnsureShape":
            shape = reader.outputs[0].shape
    sides = [None] * 2 if shape.rank is None else shape
    return math.prod(UNKNOWN_SIDE if side is None else side for side in sides) >= LARGE


def working_operations(graph):
    """Those that a result or a variable depends on. A loop, branch or call stands for its own."""
    seen, waiting = set(), [*(output.op for output in graph.outputs), *graph.control_outputs]
    while waiting:
        if (op := waiting.pop()) in seen:
            continue
        seen.add(op)
        waiting += [*(tensor.op for tensor in op.inputs), *op.control_inputs]
        called = [op.get_attr(each.name).name for each in op.op_def.attr if each.type == "func"]
        for name in called:
            yield from working_operations(graph._get_function(name).graph)
        if not called and op.type != "Placeholder":
            yield op


def host_work(graph):
    """The large tensors that the host would get, by the type of the op."""
    found = collections.defaultdict(list)
    for op in working_operations(graph):
        for tensor in tensors_on_the_host(op):
            if tensor.dtype not in (tf.resource, tf.variant) and is_large(tensor):
                found[op.type].append(f"{op.name}: {tensor.dtype.name} {tensor.shape}")
    return dict(found)


def host_work_of_steps(folder, family, settings, dtypes):
    """By the precision and the type of the op."""
    data = {"masks": True} if "mask" in settings else {}
    pipeline = testing.tiny_pipeline(folder, family, **data)
    config, model = pipeline.train_config, families.block(pipeline.model)
    shape = model.image_resizer.fixed_shape_resizer
    shape.height = shape.width = SIDE
    config.batch_size, pipeline.train_input_reader.max_number_of_boxes = BATCH, OBJECTS
    text_format.Merge(settings, model)
    for task in pipeline.model.center_net.keypoint_estimation_task:
        task.offset_peak_radius = 3

    detector = adapters.detector_of(model_builder.build(pipeline.model, True))
    optimizer, _ = optimizer_builder.build(config.optimizer)
    optimizer.create_slots(detector.trainable_variables)
    spec = feed.worker_batches(pipeline, detector, Devices()).element_spec
    found = {}
    for dtype in dtypes:
        options = step.StepOptions.from_config(config, "GPU", dtype)
        update = step.TrainingStep(detector, optimizer, detector.trainable_variables, options)
        work = host_work(update.trace(spec))
        found |= {(dtype.name, kind): work[kind] for kind in work}
    return found


@pytest.mark.parametrize("family", [name for name in testing.FAMILIES if name not in COVERED])
def test_a_familys_step_stays_on_the_gpu_in_each_precision(family, tmp_path):
    dtypes = tf.float32, tf.float16, tf.bfloat16
    found = host_work_of_steps(tmp_path, family, SETTINGS.get(family, ""), dtypes)
    assert not found, found


@pytest.mark.parametrize("loss", SSD_LOSSES)
def test_ssds_other_matchers_and_losses_stay_on_the_gpu(loss, tmp_path):
    """They compute in float32 under any precision."""
    found = host_work_of_steps(tmp_path, "ssd", SSD_LOSSES[loss], [tf.float32])
    assert not found, found


def test_host_work_is_found_in_a_branch_but_not_in_small_or_unused_tensors():
    def work(numbers, masks, flag):
        tf.reduce_sum(numbers)
        best = tf.cond(flag, lambda: tf.argmax(masks), lambda: tf.constant(0, tf.int64))
        return best, numbers < 3, tf.cast(numbers, tf.float32) > 3, tf.range(9) * 2

    specs = tf.TensorSpec([LARGE], tf.int32), tf.TensorSpec([LARGE], tf.uint8)
    traced = tf.function(work, autograph=False).get_concrete_function(*specs, tf.constant(True))
    assert host_work(traced.graph).keys() == {"ArgMax", "Less"}
