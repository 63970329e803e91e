"""Check the installation and its devices.

It prints versions, devices, and what keeps TensorFlow from a GPU. Then it trains a tiny model of
each family for a few steps on each device, and compares the losses with the CPU's. The exit status
is 1 if they differ or there is a fault. It takes about a minute and downloads nothing.

A loss may differ by 1% in float32, 3% in float16 and 5% in bfloat16. XLA, evaluation and several
GPUs at once are not tried. --json prints `ok`, `versions`, `devices`, `faults`, `notes`, `trials`.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from object_detection.cli import output, startup
from object_detection.core import wording
from object_detection.core.log import logger

if TYPE_CHECKING:
    from object_detection.engine.hardware import Obstacle
    from object_detection.engine.installation import Device
    from object_detection.testing.agreement import Trial


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model_dir", metavar="DIR", default=".", help="where you will train (default: here)"
    )


def run(args: argparse.Namespace) -> int:
    startup.load_tensorflow()
    from object_detection.engine import installation

    versions, devices = installation.versions(), installation.devices()
    obstacles = installation.obstacles(args.model_dir)
    if not args.json:  # At once, as a broken driver can end the process in the first step.
        _print_installation(versions, devices, obstacles)
    trials = _trials([device["name"] for device in devices])
    faults = [obstacle for obstacle in obstacles if obstacle.is_fault]
    ok = not faults and all(trial.ok for trial in trials)
    if args.json:
        output.print_json(
            {
                "ok": ok,
                "versions": versions,
                "devices": devices,
                "faults": [_obstacle_facts(o) for o in faults],
                "notes": [_obstacle_facts(o) for o in obstacles if not o.is_fault],
                "trials": [_trial_facts(trial) for trial in trials],
            }
        )
    else:
        _print_trials(trials)
        print(f"\n{_verdict(trials, len(faults))}")
    return 0 if ok else 1


def _trials(devices: list[str]) -> list[Trial]:
    from object_detection.testing import agreement

    trials: list[Trial] = []
    for model in agreement.models():
        logger.info("Training a tiny %s on %s.", model, ", ".join(devices))
        trials += agreement.compare(model, agreement.setups(devices))
    return trials


def _obstacle_facts(obstacle: Obstacle) -> dict[str, str]:
    return {"problem": obstacle.problem, "fix": obstacle.fix}


def _trial_facts(trial: Trial) -> dict[str, object]:
    keys = ("model", "device", "losses", "difference", "tolerance", "error", "ok")
    return {key: getattr(trial, key) for key in keys} | {"precision": trial.dtype.name}


def _print_installation(
    versions: dict[str, str | None], devices: list[Device], obstacles: list[Obstacle]
) -> None:
    found = [(name, version or "not installed") for name, version in versions.items()]
    output.print_table(["Software", "Version"], found)
    print()
    rows = [
        (d["name"], d["model"], f"{d['memory'] / 1e9:.1f} GB" if d["memory"] else "?")
        for d in devices
    ]
    output.print_table(["Device", "Model", "Memory"], rows, align="<<>")
    print()
    for obstacle in obstacles:
        print(f"{'Fault' if obstacle.is_fault else 'Note'}: {obstacle}")
    print(flush=True)


def _print_trials(trials: list[Trial]) -> None:
    def result(trial: Trial) -> str:
        if trial.error:
            return "FAILED"
        if trial.is_reference:
            return "ok" if trial.ok else "DOES NOT LEARN"
        verdict = "ok" if trial.ok else "DIFFERS"
        return f"{verdict} ({trial.difference:.2%} off, {trial.tolerance:.0%} allowed)"

    rows = [
        (t.model, t.device, t.dtype.name, " ".join(f"{x:7.4f}" for x in t.losses), result(t))
        for t in trials
    ]
    output.print_table(["Model", "Device", "Precision", "Losses", "Result"], rows)
    for device, error in dict.fromkeys((t.device, t.error) for t in trials if t.error):
        print(f"\nTensorFlow's error on {device}: {error}")


def _verdict(trials: list[Trial], faults: int) -> str:
    if wrong := list(dict.fromkeys(trial.device for trial in trials if not trial.ok)):
        return (
            f"Training goes wrong on {', '.join(wrong)}.\n  Fix: If float32 is ok there, set"
            " train_config.precision: FLOAT32. Otherwise update the driver and reinstall"
            " TensorFlow. If that does not help, report this output."
        )
    alone = all(trial.is_reference for trial in trials)
    outcome = (
        "Every family trains on the CPU. There is no other device to compare it with."
        if alone
        else "Every family trains, and each device gives the CPU's losses."
    )
    return f"{outcome} See the {wording.counted(faults, 'fault')} above." if faults else outcome
