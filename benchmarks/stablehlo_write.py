"""Writes a training step as StableHLO, for stablehlo_run.py on a machine without TensorFlow.

    python benchmarks/stablehlo_write.py WORKLOAD FOLDER [--batch_size N]

The folder also gets the step's arguments, and the figures that TensorFlow's own CPU kernels
compute from them without XLA.
"""

from __future__ import annotations

import argparse
import dataclasses
import tempfile
from pathlib import Path

import workloads  # isort: skip  # It sets TensorFlow's defaults.
import numpy as np
import tensorflow as tf

from object_detection.engine.training.step import TrainingStep
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


def write(pipeline: TrainEvalPipelineConfig, folder: Path) -> None:
    pipeline.train_config.use_xla = True
    training = workloads.Training(pipeline)
    update, (batch,) = training.update, training.batches.next()
    arguments = batch, tf.constant(0, tf.int64), training.rate, tf.constant(1.0)
    # JAX cannot parse all of the text form.
    module = update.function.experimental_get_compiler_ir(*arguments)(stage="stablehlo_serialized")

    traced = update.function.get_concrete_function(*arguments)
    detector, optimizer = training.detector, training.optimizer
    state = [*detector.variables, *optimizer.variables(), *optimizer.hyperparameters()]
    variables = {id(variable.handle): variable for variable in state}
    values = [value for value in tf.nest.flatten(arguments) if value is not None]
    values += [variables.get(id(captured), captured) for captured in traced.captured_inputs]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "step.mlirbc").write_bytes(module)
    np.savez_compressed(folder / "arguments.npz", *(value.numpy() for value in values))

    options = dataclasses.replace(update.options, use_xla=False)
    plain = TrainingStep(detector, optimizer, detector.trainable_variables, options)
    np.savez(folder / "expected.npz", figures=plain.function(*arguments), tags=update.loss_tags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workload", choices=workloads.WORKLOADS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--batch_size", type=int, help="by default the workload's")
    args = parser.parse_args()
    tf.config.set_visible_devices([], "GPU")
    workload = workloads.WORKLOADS[args.workload]
    workload = dataclasses.replace(workload, batch_size=args.batch_size or workload.batch_size)
    with tempfile.TemporaryDirectory() as scratch:
        write(workload.pipeline(scratch), args.folder)


if __name__ == "__main__":
    main()
