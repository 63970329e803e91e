"""Checks and times a step from stablehlo_write.py on JAX's first device. Needs only JAX.

    python benchmarks/stablehlo_run.py FOLDER [--steps N]

Every step takes the same batch, which stays on the device, so the time has no input in it.
The exit status is 1 if a figure is too far from TensorFlow's on the CPU.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
import timeit
from pathlib import Path

import jax
import numpy as np
from jax.extend import backend
from jax.extend.mlir import ir
from jax.interpreters import mlir

# A GPU multiplies with 10 bits of mantissa by default, and gradients magnify that.
LOSS_TOLERANCE, GRADIENT_TOLERANCE = 0.01, 0.05


def agrees(title: str, found: float, expected: float, tolerance: float) -> bool:
    is_close = bool(abs(found - expected) <= tolerance * abs(expected))
    print(f"{title:34}{expected:14.6f}{found:14.6f}{'' if is_close else '  differs'}")
    return is_close


def without_copies(stored: bytes) -> bytes:
    """TensorFlow 2.22 leaves `mhlo.copy` in the module. It changes no value, and JAX refuses it."""

    def bypass(operation: ir.Operation) -> ir.WalkResult:
        if operation.name == "mhlo.copy":
            operation.result.replace_all_uses_with(operation.operands[0])
            operation.erase()
        return ir.WalkResult.ADVANCE

    module = ir.Module.parse(stored, mlir.make_ir_context())
    module.operation.walk(bypass)
    return mlir.module_to_bytecode(module)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=20, help="how many to time")
    args = parser.parse_args()
    jax.config.update("jax_enable_x64", True)  # The step's number is an int64.
    device, started = jax.devices()[0], time.perf_counter()
    module = without_copies((args.folder / "step.mlirbc").read_bytes())
    step = device.client.compile_and_load(module, [device], backend.get_compile_options(1, 1))
    print(f"Compiled for {device.device_kind} in {time.perf_counter() - started:.0f} s.")
    stored = np.load(args.folder / "arguments.npz")
    arguments = [jax.device_put(value, device) for value in stored.values()]

    def train() -> np.ndarray:
        """The losses, then the norm of each gradient."""
        figures, *updated = jax.block_until_ready(step.execute(arguments))
        # The step takes over the buffer of each variable that it changes.
        spent = [index for index, argument in enumerate(arguments) if argument.is_deleted()]
        for index, value in zip(spent, updated, strict=True):
            arguments[index] = value
        return np.asarray(figures)

    found = train()
    reference = np.load(args.folder / "expected.npz")
    tags, expected = reference["tags"], reference["figures"]
    print(f"{'':34}{'TensorFlow':>14}{'JAX':>14}")
    verdicts = [agrees(*row, LOSS_TOLERANCE) for row in zip(tags, found, expected, strict=False)]
    norms = (np.linalg.norm(figures[len(tags) :]) for figures in (found, expected))
    verdicts.append(agrees("gradient_norm", *norms, GRADIENT_TOLERANCE))

    runs = timeit.repeat(train, number=1, repeat=args.steps)
    print(f"A step takes {statistics.median(runs):.4f} s, the median of {args.steps}.")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
