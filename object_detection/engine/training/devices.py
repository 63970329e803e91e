"""The devices and workers of a run, as its distribution strategy has them."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Sequence

import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.core.tf_internals import outside_strategy, renew_collective_group
from object_detection.engine import hardware

_UNMIRRORED_STRATEGIES = (
    tf.distribute.experimental.CentralStorageStrategy,
    tf.distribute.experimental.ParameterServerStrategy,
)


def choose_strategy(
    num_workers: int = 1, use_tpu: bool = False, tpu_name: str | None = None
) -> tf.distribute.Strategy:
    """The strategy that our scripts train under. Call it before TensorFlow runs anything."""
    if use_tpu:
        return _tpu_strategy(tpu_name)
    workers = _workers_in_cluster()
    if workers > 1:
        if num_workers not in (1, workers):
            logger.warning("--num_workers is %d, but TF_CONFIG lists %d.", num_workers, workers)
        logger.info("Waiting for the %d workers that TF_CONFIG lists.", workers)
        return tf.distribute.MultiWorkerMirroredStrategy()
    if num_workers > 1:
        logger.warning(
            "--num_workers=%d counts machines, not GPUs or input threads, and each of them needs"
            " the variable TF_CONFIG, which lists no others here. Training on this machine's"
            " devices.",
            num_workers,
        )
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy([device.name for device in devices])


def _tpu_strategy(name: str | None) -> tf.distribute.Strategy:
    try:
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver.connect(name)
    except (ValueError, RuntimeError, ImportError, OSError, tf.errors.OpError) as error:
        if obstacle := hardware.missing_tpu_build():
            fix = f"{obstacle.fix} Elsewhere, leave --use_tpu out."
            raise InputError(obstacle.problem, place="--use_tpu", fix=fix) from error
        raise InputError(
            f"TensorFlow found no TPU: {error}",
            place="--use_tpu",
            fix='Give --tpu_name ("local" on a TPU VM), or leave --use_tpu out.',
        ) from error
    return tf.distribute.TPUStrategy(resolver)


def _workers_in_cluster() -> int:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        jobs = config.get("cluster", {})
        count = len(jobs.get("chief", [])) + len(jobs.get("worker", []))
        if count > 1:
            jobs[config["task"]["type"]][int(config["task"]["index"])]  # It must exist.
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"It does not describe a cluster and one of its tasks: {error!r}.",
            place="TF_CONFIG",
            fix='Follow {"cluster": {"worker": ["a:2222", "b:2222"]},'
            ' "task": {"type": "worker", "index": 0}}.',
        ) from None
    return count


@contextlib.contextmanager
def training_scope() -> Iterator[Devices]:
    """Keeps the caller's strategy, but replaces one that mirrors on a single device."""
    devices = Devices()
    if devices.replicas > 1 and isinstance(devices.strategy, tf.distribute.MirroredStrategy):
        renew_collective_group(devices.strategy)
    if devices.replicas > 1 or devices.kind == "TPU" or not tf.distribute.has_strategy():
        yield devices
        return
    needs_no_strategy = devices.names == ["CPU:0"] and not tf.config.list_logical_devices("GPU")
    scope = contextlib.nullcontext()
    with outside_strategy():
        if not needs_no_strategy:
            scope = tf.distribute.OneDeviceStrategy(devices.names[0]).scope()
        with scope:
            yield Devices()


def local_devices() -> Sequence[str]:
    """The full names of this worker's devices in the current strategy, or of the default one."""
    if tf.distribute.has_strategy():
        return tf.distribute.get_strategy().extended.worker_devices
    return [tf.zeros([]).device]


class Devices:
    """The current strategy's devices. With several workers, all must call the same methods."""

    def __init__(self) -> None:
        self.strategy = tf.distribute.get_strategy()
        if isinstance(self.strategy, _UNMIRRORED_STRATEGIES):
            raise InputError(
                f"Training does not run under {type(self.strategy).__name__}.",
                fix="Use MirroredStrategy, MultiWorkerMirroredStrategy or TPUStrategy.",
            )
        local = local_devices()
        specs = [tf.DeviceSpec.from_string(name) for name in local]
        self.names = [f"{spec.device_type}:{spec.device_index or 0}" for spec in specs]
        self.kind: str = specs[0].device_type
        self.replicas: int = self.strategy.num_replicas_in_sync
        self.has_peers = self.replicas > len(local)
        self.is_chief: bool = not self.has_peers or self.strategy.extended.should_checkpoint
        self._gather = tf.function(self._gather_in_graph, autograph=False)

    def __str__(self) -> str:
        here = ", ".join(self.names)
        if not self.has_peers:
            return here
        role = "the chief" if self.is_chief else "not the chief"
        return f"{self.replicas} devices of several workers (this one, {role}, has {here})"

    def all_gather(self, value: int) -> list[int]:
        """Each replica's `value`, the chief's first. It waits for the other workers."""
        if not self.has_peers:
            return [value]
        return [int(item) for item in self._gather(tf.constant(value, tf.float64)).numpy()]

    def _gather_in_graph(self, value: tf.Tensor) -> tf.Tensor:
        def share() -> tf.Tensor:
            replica = tf.distribute.get_replica_context()
            place = tf.one_hot(replica.replica_id_in_sync_group, self.replicas, dtype=tf.float64)
            return replica.all_reduce("SUM", place * value)

        return self.strategy.experimental_local_results(self.strategy.run(share))[0]

    def per_replica_batch_size(self, batch_size: int, accumulation_steps: int) -> int:
        """How many images pass through one device at a time."""
        if accumulation_steps < 1:
            raise InputError(
                "It is 0.",
                place="train_config.gradient_accumulation_steps",
                fix="Set it to 1 or more.",
            )
        divisor = self.replicas * accumulation_steps
        if batch_size and not batch_size % divisor:
            return batch_size // divisor
        below = batch_size // divisor * divisor
        advice = " or ".join(str(size) for size in (below, below + divisor) if size)
        among = [f"{self.replicas} devices"] if self.replicas > 1 else []
        if accumulation_steps > 1:
            among.append(f"{accumulation_steps} gradient_accumulation_steps")
        if self.replicas > 1:
            advice += (
                ", or use fewer devices: set CUDA_VISIBLE_DEVICES=0, or name them, as in"
                f' MirroredStrategy(["{self.names[0]}"])'
            )
        uneven = f"A batch of {batch_size} cannot be split evenly among {' and '.join(among)}."
        raise InputError(
            uneven if batch_size else "It is 0.",
            place="train_config.batch_size",
            fix=f"Set it to {advice}.",
        )
