"""`results.csv` and `curves.png` of a run, from the figures that it wrote for TensorBoard."""

from __future__ import annotations

import collections
import contextlib
import math
from collections.abc import Mapping

import tensorflow as tf

from object_detection.core import files, tables
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.drawing import charts
from object_detection.engine.evaluation.evaluator import summary_folder
from object_detection.engine.run_folder import RunFolder
from object_detection.outputs import Output

TABLE, PICTURE = "results.csv", "curves.png"

_TRAINING, _VALIDATION = "train/", "val/"
_Figures = Mapping[int, Mapping[str, float]]  # By step, then by column.


def write(folder: RunFolder, last_step: int) -> list[str]:
    """Returns the paths of what it wrote. A user's file in the way gets a warning, and stays."""
    figures, written = _read(folder, last_step), []
    for name in (TABLE, PICTURE) if figures else ():
        try:
            output = Output(folder.path)
            output.claim([name])
            with output.staging() as draft:
                if name == TABLE:
                    files.write_text(draft / name, _table(figures))
                elif lines := _charts(figures, folder.state().metric):
                    charts.side_by_side(lines, "Step").save(draft / name)
                else:
                    continue
        except InputError as error:
            logger.warning("%s was not written. %s", folder.join(name), error.problem)
        else:
            written.append(output.path(name))
    return written


def _read(folder: RunFolder, last_step: int) -> _Figures:
    """Of steps that were taken twice, as after a kill, the later figures count."""
    places = {_TRAINING: folder.join("train")}
    for reader in folder.pipeline().eval_input_reader[:1]:
        places[_VALIDATION] = summary_folder(folder.path, reader)
    figures: dict[int, dict[str, float]] = collections.defaultdict(dict)
    for prefix, place in places.items():
        names = sorted(tf.io.gfile.listdir(place)) if files.is_folder(place) else []
        for path in (tf.io.gfile.join(place, name) for name in names if "tfevents" in name):
            with contextlib.suppress(tf.errors.DataLossError):  # A kill can cut the last event.
                for record in tf.data.TFRecordDataset(path).as_numpy_iterator():
                    event = tf.compat.v1.Event.FromString(record)
                    for value in event.summary.value if event.step <= last_step else ():
                        if value.metadata.plugin_data.plugin_name == "scalars":
                            number = float(tf.make_ndarray(value.tensor))
                            figures[event.step][prefix + value.tag] = number
    return dict(sorted(figures.items()))


def _table(figures: _Figures) -> str:
    columns = dict.fromkeys(column for row in figures.values() for column in row)
    rows = (
        [step, *(float(f"{row[column]:.6g}") if column in row else "" for column in columns)]
        for step, row in figures.items()
    )
    return tables.csv_text([["step", *columns], *rows])


def _charts(figures: _Figures, metric: str) -> dict[str, dict[str, charts.Points]]:
    def lines(columns: Mapping[str, str]) -> dict[str, charts.Points]:
        found = {
            title: [(s, row[c]) for s, row in figures.items() if 0 <= row.get(c, -1) < math.inf]
            for title, c in columns.items()
        }
        return {title: points for title, points in found.items() if points}

    losses = {"Training": f"{_TRAINING}Average/total_loss"}
    losses["Validation"] = f"{_VALIDATION}Loss/total_loss"
    scores = {tag.partition("/")[2]: _VALIDATION + tag for tag in (metric, f"{metric}@.50IOU")}
    drawn = {"Loss": lines(losses), "On the validation images": lines(scores)}
    return {title: each for title, each in drawn.items() if each}
