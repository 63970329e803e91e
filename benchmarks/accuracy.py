"""Trains recipes on data sets with several seeds, and prints the means and spreads of their scores.

    python benchmarks/accuracy.py OUT --data aquarium bccd --minutes 10 --seeds 1 2 \\
        --recipe "--model anchorfree_resnet18" --recipe "--goal best"

A recipe is flags of `object-detection train`. Runs go one after the other, so leave the machine
idle. OUT keeps each result, and the same command goes on where it stopped. The scores are those of
the last step on the validation images. Add --test only once the recipe is chosen. --plot draws
all results in OUT against their minutes, so call it for several lengths.
"""

from __future__ import annotations

import argparse
import collections
import hashlib
import itertools
import json
import shlex
import shutil
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from object_detection.drawing import charts

_TAGS = "DetectionBoxes_Precision/mAP", "DetectionBoxes_Precision/mAP@.50IOU"

Scores = dict[str, float]


def command(*arguments: object) -> Scores:
    words = [sys.executable, "-m", "object_detection", *map(str, arguments), "--json"]
    output = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def scores(out: Path, recipe: str, data: Path, minutes: float, seed: int, test: bool) -> Scores:
    key = hashlib.sha256(repr((recipe, data.resolve(), minutes, seed)).encode()).hexdigest()[:8]
    run = out / f"{data.name}_{key}"
    validated, tested = (run.with_name(f"{run.name}_{split}.json") for split in ("val", "test"))

    def keep(path: Path, found: Scores) -> None:
        about = {"recipe": recipe, "data": data.name, "minutes": minutes}
        path.write_text(json.dumps(found | about))

    if not validated.exists():
        shutil.rmtree(run, ignore_errors=True)  # A run that was cut short would not keep its time.
        flags = "--minutes", minutes, "--set", f"train_config.seed={seed}", *shlex.split(recipe)
        keep(validated, command("train", data, "--model_dir", run, *flags))
    if test and not tested.exists():
        records = run / "data/test.record*"
        keep(tested, command("evaluate", run, "--data", records))
    return json.loads((tested if test else validated).read_text())


def plot(out: Path, test: bool, picture: Path) -> None:
    """A chart for each data set, with a line for each recipe through the means of its seeds."""
    values = collections.defaultdict(list)
    for path in out.glob("*_test.json" if test else "*_val.json"):
        run = json.loads(path.read_text())
        values[run["data"], run["recipe"], run["minutes"]].append(run[_TAGS[0]])
    lines: dict[str, dict[str, list[tuple[float, float]]]] = collections.defaultdict(dict)
    for (data, recipe, minutes), seeds in sorted(values.items()):
        points = lines[f"mAP on {data}"].setdefault(recipe or "default", [])
        points.append((minutes, statistics.fmean(seeds)))
    charts.side_by_side(lines, "Minutes of training").save(picture)


def summary(values: Sequence[float]) -> str:
    """The mean, and half the range."""
    spread = f" ± {(max(values) - min(values)) / 2:.3f}" if len(values) > 1 else ""
    return f"{statistics.fmean(values):.3f}{spread}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--data", nargs="+", type=Path, required=True, help="folders of annotations"
    )
    parser.add_argument("--recipe", action="append", required=True, help="may be repeated")
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--test", action="store_true", help="score the test images")
    parser.add_argument("--plot", type=Path, metavar="PNG")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    results: dict[str, dict[Path, list[Scores]]] = {recipe: {} for recipe in args.recipe}
    # Recipes take turns, so a machine that slows down is unfair to none.
    for seed, data, recipe in itertools.product(args.seeds, args.data, args.recipe):
        found = scores(args.out, recipe, data, args.minutes, seed, args.test)
        results[recipe].setdefault(data, []).append(found)

    print("| Recipe | Data | Step | mAP | mAP@.50 |\n|---|---|---|---|---|")
    for recipe, by_data in results.items():
        for data, runs in by_data.items():
            step = statistics.fmean(run["step"] for run in runs)
            figures = (summary([run[tag] for run in runs]) for tag in _TAGS)
            print(f"| {recipe} | {data.name} | {step:,.0f} | {' | '.join(figures)} |")
        by_seed = list(zip(*by_data.values(), strict=True))
        means = ([statistics.fmean(run[tag] for run in runs) for runs in by_seed] for tag in _TAGS)
        print(f"| {recipe} | mean | | {' | '.join(map(summary, means))} |")
    if args.plot:
        plot(args.out, args.test, args.plot)


if __name__ == "__main__":
    main()
