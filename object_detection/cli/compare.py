"""Put runs or exports side by side: scores on the same images, and where their configs differ.

object-detection compare run1/ run2/                 on the images that validate both
object-detection compare run1/ run2/ --data photos/  on its test split

Each figure has the interval that holds it in 95% of 400 draws from those images. That shows the
luck in the choice of images, but not that of a run's seed. --json prints one line a model, with
`model`, `step`, `images`, `class_ap`, `config`, and `map`, `map_at_50` and `gain`, each of which
has `value`, `low` and `high`.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from object_detection import api
from object_detection.cli import output, shared_flags
from object_detection.core import wording

if TYPE_CHECKING:
    from object_detection.inference.comparison import Comparison
    from object_detection.scoring.bootstrap import Estimate

_MOST_FIELDS_SHOWN = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", metavar="RUN", nargs="+", help=shared_flags.ANY_MODEL)
    shared_flags.add_data_to_score(parser, "the images that validate all")
    shared_flags.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    reading = shared_flags.reading(args)
    comparison = api.compare(*args.models, data=args.data, split=args.split, **reading)
    if not args.json:
        _print(comparison)
    for line in comparison.to_json() if args.json else ():
        output.print_json(line)


def _print(comparison: Comparison) -> None:
    entries, names = comparison.entries, [entry.model for entry in comparison.entries]
    images = wording.counted(comparison.images, "image")
    print(f"On {images} and {wording.counted(len(comparison.classes), 'class')}:\n")
    rows = [[e.model, _shown(e.map), _shown(e.map_at_50), _verdict(e.gain)] for e in entries]
    output.print_table(["Model", "mAP (95% interval)", "mAP@.50", "Against the first"], rows)
    print()
    rows = [
        [name, *(f"{e.class_ap[name]:.3f}" if name in e.class_ap else "-" for e in entries)]
        for name in dict.fromkeys(name for entry in entries for name in entry.class_ap)
    ]
    output.print_table(["AP", *names], rows, align="<".ljust(len(names) + 1, ">"))
    print()
    if not (paths := list(entries[0].config)):
        print("The configs are the same.")
        return
    rows = [[p, *(e.config[p] or "-" for e in entries)] for p in paths[:_MOST_FIELDS_SHOWN]]
    output.print_table(["Field", *names], rows)
    if len(paths) > len(rows):
        print(f"and {len(paths) - len(rows)} more; --json lists them all.")


def _shown(figure: Estimate, sign: str = "") -> str:
    return f"{figure.value:{sign}.3f} ({figure.low:{sign}.3f} to {figure.high:{sign}.3f})"


def _verdict(gain: Estimate | None) -> str:
    if gain is None:
        return ""
    word = "better" if gain.low > 0 else "worse" if gain.high < 0 else "within the noise"
    return f"{_shown(gain, '+')}: {word}"
