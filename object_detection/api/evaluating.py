"""`object_detection.evaluate` and `object_detection.compare`."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from object_detection.cli import startup
from object_detection.core.errors import InputTypeError
from object_detection.core.files import PathLike
from object_detection.core.progress import progress

if TYPE_CHECKING:
    from object_detection.engine.evaluation.datasets import Data
    from object_detection.inference.comparison import Comparison
    from object_detection.scoring.scoreboard import Evaluation


@dataclasses.dataclass(frozen=True)
class Scores:
    """How well a model does on some data.

    Attributes:
        step: that of the checkpoint, if it is known.
        map: the headline figure of the config's first metric set, by default COCO's mAP for boxes.
        class_ap: the same figure by class name, for the classes that have objects.
        metrics: every figure, by TensorBoard tag.
        suspects: the entries of the `suspects` file, if that or a report was asked for.
    """

    step: int | None
    map: float
    class_ap: dict[str, float]
    metrics: dict[str, float] = dataclasses.field(repr=False)
    suspects: list[dict[str, Any]] = dataclasses.field(repr=False)
    _evaluation: Evaluation = dataclasses.field(repr=False, compare=False)


def evaluate(
    model: PathLike,
    data: PathLike | None = None,
    *,
    split: str | None = None,
    checkpoint: PathLike | None = None,
    report: PathLike | None = None,
    suspects: PathLike | None = None,
    eval_index: int = 0,
    overwrite: bool = False,
    **reading: Any,
) -> Scores:
    """Scores a run, an export or a pretrained detector, as `object-detection evaluate` does.

    `reading` may have `images`, `format`, `upright` and `skip_bad_images`.
    """
    require_keywords("evaluate", reading, "format")
    startup.start_tensorflow()
    from object_detection.inference import evaluation

    request = evaluation.Request(
        os.fspath(model),
        optional_path(checkpoint),
        named_data(data, split, reading),
        optional_path(report),
        eval_index,
        overwrite,
        optional_path(suspects),
    )
    step, found, entries = evaluation.evaluate(request, progress)
    first = found.sets[0]
    class_ap = {found.names[id_]: ap for id_, ap in first.class_ap.items() if not math.isnan(ap)}
    return Scores(step, first.headline, class_ap, found.tags, entries, found)


def compare(
    *models: PathLike, data: PathLike | None = None, split: str | None = None, **reading: Any
) -> Comparison:
    """Scores models on the same images, as `object-detection compare` does.

    The result's `to_json()` gives one dict a model, with the keys of that command's `--json`.
    """
    require_keywords("compare", reading, "format")
    startup.start_tensorflow()
    from object_detection.inference import comparison

    return comparison.compare(
        [os.fspath(m) for m in models], named_data(data, split, reading), progress
    )


def require_keywords(function: str, reading: Iterable[str], *further: str) -> None:
    if unknown := set(reading) - {"images", "upright", "skip_bad_images", *further}:
        raise InputTypeError(
            f"There is no argument {' or '.join(sorted(unknown))}.",
            place=f"object_detection.{function}",
            fix=f"See help(object_detection.{function}).",
        )


def named_data(path: PathLike | None, split: str | None, reading: dict[str, Any]) -> Data | None:
    from object_detection.data.annotations.sources import Options
    from object_detection.engine.evaluation import datasets

    return datasets.of_flags(optional_path(path), split, Options(**reading))


def optional_path(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)
