import hypothesis
import hypothesis.strategies as st
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection.builders import optimizer_builder, schedule_builder
from object_detection.config import schedule_checks
from object_detection.core.errors import InputError
from object_detection.protos import optimizer_pb2, train_pb2

CONSTANT = "learning_rate { constant_learning_rate { learning_rate: 0.1 } }"
GRADIENT = np.array([1.0, 0.5], np.float32)


def config_of(text):
    return text_format.Merge(text, optimizer_pb2.Optimizer(use_moving_average=False))


def rates(schedule, steps):
    step = tf.Variable(0, dtype=tf.int64)
    config = config_of(f"momentum_optimizer {{ learning_rate {{ {schedule} }} }}")
    _, [rate] = optimizer_builder.build(config, step)
    return [float(rate()) for number in steps if step.assign(number) is not None]


@pytest.fixture(params=["apply_gradients", "update_replica"])
def train(request):
    """Gives each named variable [1, 2], then updates it with one gradient, in either way."""

    def run(text, names=("kernel",), steps=2):
        optimizer, [rate] = optimizer_builder.build(config_of(text))
        variables = [tf.Variable([1.0, 2.0], name=name) for name in names]
        gradients = [tf.constant(GRADIENT)] * len(names)
        if request.param == "update_replica":
            optimizer.create_slots(variables)
        for _ in range(steps):
            if request.param == "update_replica":
                optimizer.update_replica(gradients, variables, rate)
            else:
                optimizer.apply_gradients(zip(gradients, variables, strict=True))
        assert optimizer.iterations.numpy() == steps
        return optimizer, variables

    return run


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (
            "cosine_decay_learning_rate { learning_rate_base: 0.1 total_steps: 12"
            " warmup_learning_rate: 0.02 warmup_steps: 4 hold_base_rate_steps: 2 }",
            {0: 0.02, 2: 0.06, 4: 0.1, 6: 0.1, 8: 0.075, 9: 0.05, 12: 0, 13: 0, 18: 0},
        ),
        (
            "cosine_decay_learning_rate { learning_rate_base: 0.1 total_steps: 4 warmup_steps: 4 }",
            {4: 0.1, 5: 0},
        ),
        (
            "exponential_decay_learning_rate { initial_learning_rate: 0.1 decay_steps: 4"
            " decay_factor: 0.5 burnin_steps: 3 burnin_learning_rate: 0.03"
            " min_learning_rate: 0.02 }",
            {0: 0.03, 2: 0.03, 3: 0.1, 6: 0.1, 7: 0.05, 11: 0.025, 15: 0.02},
        ),
        (
            "exponential_decay_learning_rate { initial_learning_rate: 0.1 decay_steps: 4"
            " decay_factor: 0.25 staircase: false burnin_steps: 2 }",
            {0: 0.1, 2: 0.1, 4: 0.05, 6: 0.025},
        ),
        (
            "manual_step_learning_rate { initial_learning_rate: 0.01 warmup: true"
            " schedule { step: 4 learning_rate: 0.1 } schedule { step: 8 learning_rate: 0.05 } }",
            {0: 0.01, 2: 0.055, 4: 0.1, 7: 0.1, 8: 0.05, 99: 0.05},
        ),
        (
            "manual_step_learning_rate { initial_learning_rate: 0.01"
            " schedule { step: 4 learning_rate: 0.1 } }",
            {3: 0.01, 4: 0.1},
        ),
    ],
)
def test_a_schedule_follows_the_global_step(schedule, expected):
    assert rates(schedule, expected) == pytest.approx(list(expected.values()), abs=1e-7)


def test_a_constant_rate_is_a_tensor():
    _, [rate] = optimizer_builder.build(config_of(f"adam_optimizer {{ {CONSTANT} }}"))
    assert rate.numpy() == pytest.approx(0.1)


def test_without_a_global_step_the_rate_follows_the_updates():
    schedule = "manual_step_learning_rate { schedule { step: 1 learning_rate: 0.5 } }"
    config = config_of(f"momentum_optimizer {{ learning_rate {{ {schedule} }} }}")
    optimizer, [rate] = optimizer_builder.build(config)
    optimizer.apply_gradients([(tf.ones([]), tf.Variable(0.0))])
    assert rate().numpy() == 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No optimizer"),
        ("adam_optimizer {}", "No learning rate"),
        (f"adam_optimizer {{ {CONSTANT} beta_1: 9 }}", "beta_1: The value is 9"),
        (f'adam_optimizer {{ {CONSTANT} }} weight_decay {{ exclude: "*a" }}', "regular expression"),
        (f'adam_optimizer {{ {CONSTANT} muon_variables: "*a" }}', "regular expression"),
        *[
            (f"adam_optimizer {{ learning_rate {{ {schedule} }} }}", message)
            for schedule, message in [
                ("cosine_decay_learning_rate { total_steps: 5 }", "below `warmup_steps`"),
                ("cosine_decay_learning_rate { warmup_learning_rate: 1 }", "above `learning_rate"),
                (
                    "exponential_decay_learning_rate { decay_steps: 0 }",
                    "decay_steps: The value",
                ),
                ("manual_step_learning_rate {}", "empty"),
                ("manual_step_learning_rate { schedule { step: 0 } }", "from 1 up"),
                ("manual_step_learning_rate { schedule {step: 5} schedule {step: 4} }", "rising"),
            ]
        ],
    ],
)
def test_a_bad_setting_names_its_field(text, message):
    with pytest.raises(InputError, match=message) as caught:
        optimizer_builder.build(config_of(text))
    assert caught.value.place.startswith("train_config.optimizer")


def test_momentum(train):
    _, [weight] = train(f"momentum_optimizer {{ {CONSTANT} }}")
    np.testing.assert_allclose(weight, [1, 2] - (0.1 + 0.19) * GRADIENT, rtol=1e-6)


def test_nesterov_momentum_looks_ahead(train):
    _, [weight] = train(f"momentum_optimizer {{ {CONSTANT} use_nesterov: true }}")
    np.testing.assert_allclose(weight, [1, 2] - (0.19 + 0.271) * GRADIENT, rtol=1e-6)


def test_rmsprop_takes_decay_as_rho_and_not_as_a_decay_of_the_rate(train):
    _, [weight] = train(f"rms_prop_optimizer {{ {CONSTANT} decay: 0.5 }}")
    first = 0.1 * GRADIENT / np.sqrt(0.5 * GRADIENT**2 + 1)
    second = 0.9 * first + 0.1 * GRADIENT / np.sqrt(0.75 * GRADIENT**2 + 1)
    np.testing.assert_allclose(weight, [1, 2] - first - second, rtol=1e-6)


def test_adamw_decays_kernels_but_not_biases_norms_or_exclusions(train):
    text = f'adam_optimizer {{ {CONSTANT} }} weight_decay {{ rate: 0.5 exclude: "^stem/" }}'
    names = ("conv/kernel", "conv/bias", "BatchNorm/gamma", "BatchNorm/beta", "stem/kernel")
    _, [kernel, *others] = train(text, names, steps=1)
    # Adam's first update is the rate itself, whatever the gradient is.
    np.testing.assert_allclose(kernel, [0.95 - 0.1, 1.9 - 0.1], rtol=1e-5)
    np.testing.assert_allclose(others, [[0.9, 1.9]] * 4, rtol=1e-5)


def test_weight_decay_can_take_in_biases(train):
    text = f"adam_optimizer {{ {CONSTANT} }} weight_decay {{ include_biases_and_norms: true }}"
    _, [bias] = train(text, ["bias"], steps=1)
    np.testing.assert_allclose(bias, [0.999 - 0.1, 1.998 - 0.1], rtol=1e-5)


@pytest.mark.parametrize("name", ["momentum_optimizer", "adam_optimizer", "rms_prop_optimizer"])
def test_a_multiplier_scales_the_whole_update_under_every_optimizer(train, name):
    text = f"""{name} {{ {CONSTANT} }} weight_decay {{ rate: 0.5 }}
        learning_rate_multiplier {{ pattern: "backbone" multiplier: 0.25 }}
        learning_rate_multiplier {{ pattern: "backbone/k" multiplier: 7 }}"""
    _, [backbone, head] = train(text, ["backbone/kernel", "head/kernel"], steps=1)
    np.testing.assert_allclose([1, 2] - backbone, 0.25 * ([1, 2] - head), rtol=1e-4)


def test_muon_takes_the_kernels_that_it_names_and_leaves_the_rest_to_adam():
    text = f"""adam_optimizer {{ {CONSTANT} beta_1: 0.5 muon_variables: "neck" }}
        weight_decay {{ rate: 1 }} learning_rate_multiplier {{ pattern: "neck/k" multiplier: 2 }}"""
    optimizer, [rate] = optimizer_builder.build(config_of(text))
    shapes = {"neck/kernel": [2, 1], "neck/bias": [2], "last/kernel": [2, 1]}
    kernel, bias, last = variables = [tf.Variable(tf.ones(s), name=n) for n, s in shapes.items()]
    optimizer.create_slots(variables)
    for gradient in [24.0, 0.0], [0.0, 16 / 3]:
        gradients = [tf.reshape(gradient, [2, 1]), tf.ones([2]), tf.ones([2, 1])]
        optimizer.update_replica(gradients, variables, rate)
    # The means are (12, 0) and (6, 8/3), and Nesterov's (18, 0) and (3, 4). A lone singular value
    # goes from 1 to 0.6964 in five rounds.
    length = 0.2 * 0.5 * np.sqrt(2) * 0.6964
    expected = 0.8 * (0.8 - length * np.array([1, 0])) - length * np.array([0.6, 0.8])
    np.testing.assert_allclose(kernel[:, 0], expected, rtol=1e-4)
    np.testing.assert_allclose(optimizer.get_slot(kernel, "m")[:, 0], [6, 8 / 3], rtol=1e-6)
    np.testing.assert_allclose(bias, [0.8, 0.8], rtol=1e-5)
    np.testing.assert_allclose(last[:, 0], [0.9 * 0.8 - 0.1] * 2, rtol=1e-5)


def test_muon_leaves_the_state_that_adam_would_so_that_adam_can_take_over():
    def state(fields):
        optimizer, [rate] = optimizer_builder.build(config_of(f"adam_optimizer {{ {fields} }}"))
        kernel = tf.Variable(tf.ones([3, 2]), name="kernel")
        optimizer.create_slots([kernel])
        for gradient in np.random.default_rng(0).normal(size=[4, 3, 2]).astype(np.float32):
            optimizer.update_replica([tf.constant(gradient)], [kernel], rate)
        return [optimizer.get_slot(kernel, name).numpy() for name in ("m", "v")]

    np.testing.assert_allclose(state(f'{CONSTANT} muon_variables: "k"'), state(CONSTANT), rtol=1e-4)


@pytest.mark.parametrize("way", ["apply_gradients", "update_replica"])
def test_muon_on_two_replicas_moves_each_copy_as_on_one(way):
    config = config_of(f'adam_optimizer {{ {CONSTANT} muon_variables: "kernel" }}')
    gradients = np.random.default_rng(0).normal(size=[2, 3, 2]).astype(np.float32)

    def trained(strategy):
        with strategy.scope():
            optimizer, [rate] = optimizer_builder.build(config)
            kernel = tf.Variable(tf.ones([3, 2]), name="kernel")
            optimizer.create_slots([kernel])

        def step(gradient):
            gradient = tf.identity(gradient)  # Each replica's own.
            if way == "update_replica":
                optimizer.update_replica([gradient], [kernel], rate)
            else:
                optimizer.apply_gradients([(gradient, kernel)])

        run = tf.function(lambda gradient: strategy.run(step, [gradient]), autograph=False)
        for gradient in gradients:
            run(gradient)
        return strategy.experimental_local_results(kernel)

    [alone] = trained(tf.distribute.get_strategy())
    # The default's collective ops would clash with those of another test's strategy.
    reduction = tf.distribute.ReductionToOneDevice()
    copies = trained(tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"], reduction))
    np.testing.assert_allclose(copies, [alone] * 2, rtol=1e-4)


def test_a_moving_average_starts_at_the_weight_and_warms_up(train):
    optimizer, [weight] = train(f"momentum_optimizer {{ {CONSTANT} }} use_moving_average: true")
    first = 2 / 11 * 1 + 9 / 11 * 0.9
    assert optimizer.average_of(weight).numpy()[0] == pytest.approx(3 / 12 * first + 9 / 12 * 0.71)


def test_checkpoints_have_the_keys_of_existing_runs(train, tmp_path):
    optimizer, [weight] = train(f"adam_optimizer {{ {CONSTANT} }} use_moving_average: true")
    prefix = tf.train.Checkpoint(w=weight, optimizer=optimizer).write(str(tmp_path / "ckpt"))
    keys = {key.split("/.ATTRIBUTES")[0] for key, _ in tf.train.list_variables(prefix)}
    inner = "optimizer/ema_base_optimizer"
    assert keys == {
        "_CHECKPOINTABLE_OBJECT_GRAPH",
        "w",
        "w/.OPTIMIZER_SLOT/optimizer/average",
        *(f"w/.OPTIMIZER_SLOT/{inner}/{slot}" for slot in ("m", "v")),
        *(f"{inner}/{name}" for name in ("beta_1", "beta_2", "decay", "iter")),
    }


def test_apply_gradients_on_two_replicas_takes_sparse_gradients_and_keeps_averages():
    strategy = tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"])
    text = (
        f"momentum_optimizer {{ {CONSTANT} }} use_moving_average: true weight_decay {{ rate: 1 }}"
    )
    with strategy.scope():
        optimizer, _ = optimizer_builder.build(config_of(text))
        weight = tf.Variable([1.0, 2.0])

    def step():
        gradient = tf.IndexedSlices(tf.ones([1]), tf.constant([1]), tf.constant([2]))
        optimizer.apply_gradients([(gradient, weight)])

    tf.function(lambda: strategy.run(step), autograph=False)()
    expected = np.array([0.9, 1.8 - 0.2])
    for copy, average in zip(weight.values, optimizer.average_of(weight).values, strict=True):
        np.testing.assert_allclose(copy, expected, rtol=1e-6)
        np.testing.assert_allclose(average, (2 * np.array([1, 2]) + 9 * expected) / 11, rtol=1e-6)


def stretched_schedule(schedule, num_steps, steps):
    config = train_pb2.TrainConfig(num_steps=num_steps)
    config.optimizer.CopyFrom(config_of(f"adam_optimizer {{ learning_rate {{ {schedule} }} }}"))
    result = schedule_builder.stretched(config, steps)
    assert result.num_steps == steps
    schedule_builder.build(result.optimizer)  # Raises if the result is not valid.
    return schedule_checks.chosen_schedule(result.optimizer)[1]


def test_stretching_scales_every_step_of_a_schedule():
    cosine = "cosine_decay_learning_rate { total_steps: 1000 warmup_steps: 100 }"
    fitted = stretched_schedule(cosine, 500, 50)
    assert (fitted.total_steps, fitted.warmup_steps) == (50, 5)
    exponential = "exponential_decay_learning_rate { decay_steps: 300 burnin_steps: 100 }"
    fitted = stretched_schedule(exponential, 1000, 2000)
    assert (fitted.decay_steps, fitted.burnin_steps) == (600, 200)


@hypothesis.given(st.sets(st.integers(1, 10**6), min_size=1), st.integers(1, 10**5))
def test_a_stretched_manual_schedule_stays_valid(boundaries, steps):
    entries = " ".join(f"schedule {{ step: {step} }}" for step in sorted(boundaries))
    fitted = stretched_schedule(f"manual_step_learning_rate {{ {entries} }}", 10**6, steps)
    assert len(fitted.schedule) == len(boundaries)
    assert fitted.schedule[-1].step <= steps + len(boundaries)
