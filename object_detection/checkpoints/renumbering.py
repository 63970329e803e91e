"""Fine-tuning under another label map: each class keeps its own weights, found by its name."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.checkpoints import classes
from object_detection.checkpoints.matching import Match
from object_detection.checkpoints.pretrained import detectors
from object_detection.config import coco_classes
from object_detection.config.label_map import LabelMap
from object_detection.config.label_map_checks import Changes, compare
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.core.wording import listed
from object_detection.nn.blocks import Block
from object_detection.nn.detector import NetworkDetector
from object_detection.nn.layers import Linear

_FAR_BELOW = 7.0  # In logits: a thousandth.


class ClassAxis(NamedTuple):
    """A variable's last axis, which is [anchors, `lead` + `classes` · `width`], flattened."""

    classes: int
    lead: int
    width: int
    softmax: bool = False

    def shape_for(self, shape: tuple[int, ...], classes: int) -> tuple[int, ...]:
        """What `shape` would be with another number of classes."""
        return (*shape[:-1], self._anchors(shape) * (self.lead + classes * self.width))

    def classes_in(self, saved: tuple[int, ...], shape: tuple[int, ...]) -> int:
        """The number of classes with which `shape` would be nearest to `saved`."""
        return (saved[-1] // self._anchors(shape) - self.lead) // self.width

    def renumbered(
        self, saved: np.ndarray, fresh: np.ndarray, sources: Mapping[int, int]
    ) -> np.ndarray:
        """`fresh`, where each id of `sources` has the channels of its source in `saved`.

        Ids count from 1. The leading channels, such as the background's, are those of `saved`.
        """
        rows = (*fresh.shape[:-1], self._anchors(fresh.shape), -1)
        result, saved = fresh.reshape(rows).copy(), saved.reshape(rows)
        result[..., : self.lead] = saved[..., : self.lead]
        if self.softmax:  # A fresh class would take score from the others.
            result[..., self.lead :] = saved[..., :1] - _FAR_BELOW * (fresh.ndim == 1)
        for id_, source in sources.items():
            result[..., self._channels(id_)] = saved[..., self._channels(source)]
        return result.reshape(fresh.shape)

    def _anchors(self, shape: tuple[int, ...]) -> int:
        return shape[-1] // (self.lead + self.classes * self.width)

    def _channels(self, id_: int) -> slice:
        return slice(self.lead + (id_ - 1) * self.width, self.lead + id_ * self.width)


@dataclasses.dataclass(frozen=True)
class Renumbering:
    """`match` counts the class-dependent variables as fitting, whatever their number of classes."""

    match: Match
    axes: dict[int, ClassAxis]
    sources: dict[int, int]
    note: str

    def load(self) -> None:
        for _, variable, key in self.match.matched:
            value = self.match.contents.value(key)
            if axis := self.axes.get(id(variable)):
                value = axis.renumbered(value, variable.numpy(), self.sources)
            variable.assign(value)


def plan(
    model: DetectionModel,
    match: Match,
    given: LabelMap,
    is_whole: bool,
    source: detectors.Published | None = None,
) -> Renumbering | None:
    """None if the checkpoint is to be restored as it is, or not at all.

    `source` is the published detector that was named, if one was. Its class layers then start anew
    even if it shares no class with `given`.
    """
    prefix = match.contents.prefix
    trained = classes.of_checkpoint(prefix) or (source.label_map() if source else None)
    detector = getattr(model, "_detector", None)
    if not isinstance(detector, NetworkDetector):
        if trained and is_whole and match.complete and not source:
            _require_same_ids(compare(trained, given), trained, given)
        return None
    axes = _class_axes(detector, spares_scores=source is None)
    if not any(id(pair.variable) in axes for pair in match.matched + match.mismatched):
        return None
    saved_count = _saved_class_count(match, axes) if match.mismatched else model.num_classes
    if saved_count is None:
        return None
    if trained and match.mismatched and saved_count != trained.max_id:
        return None  # More likely its anchors differ.
    if not trained and match.mismatched and _is_from_zoo(prefix):
        trained = coco_classes.of_zoo(saved_count)
    changes = compare(trained, given) if trained else Changes()
    sources = {
        id_: was
        for id_, was in changes.sources.items()
        if id_ <= model.num_classes and was <= saved_count
    }
    if match.mismatched:
        if not (sources or source):
            return None
    elif not trained or not (changes.moved or given.names.keys() - sources.keys()):
        return None
    whole = dataclasses.replace(match, matched=match.matched + match.mismatched, mismatched=[])
    return Renumbering(whole, axes, sources, describe(trained, given, changes, sources))


def describe(
    trained: LabelMap | None, given: LabelMap, changes: Changes, sources: Mapping[int, int]
) -> str:
    """Which of the `given` classes keep their weights, in sentences."""
    if trained is None:
        return "It has other classes, whose names are not known, so every class starts anew."
    notes = [f"Classes are matched by name with {trained.place}."]
    if changes.moved:
        notes.append(f"These keep their weights under other ids: {listed(changes.moved)}.")
    if anew := [repr(name) for id_, name in given.names.items() if id_ not in sources]:
        notes.append(f"These are not in it, and start anew: {listed(anew)}.")
    return " ".join(notes)


def _saved_class_count(match: Match, axes: Mapping[int, ClassAxis]) -> int | None:
    """The one count that explains every variable of another shape, if there is one."""
    counts = set()
    for pair in match.mismatched:
        axis, shape = axes.get(id(pair.variable)), tuple(pair.variable.shape)
        saved = match.contents.shape(pair.key)
        if axis is None or len(saved) != len(shape):
            return None
        counts.add(count := axis.classes_in(saved, shape))
        if count < 1 or axis.shape_for(shape, count) != saved:
            return None
    return counts.pop() if len(counts) == 1 else None


def _is_from_zoo(prefix: str) -> bool:
    return detectors.is_zoo_folder(Path(prefix).absolute().parent.parent)


def _require_same_ids(changes: Changes, trained: LabelMap, given: LabelMap) -> None:
    if changes.moved:
        raise InputError(
            f"The classes have other ids than in the checkpoint: {listed(changes.moved)}. A model"
            " of your own cannot be matched by name, as its layers are not known.",
            place=given.place,
            fix=f"Use the ids of {trained.place}, or restore no layer that depends on the classes.",
        )
    if changes.renamed:
        classes.warn_of_new_names(given.place, changes.renamed)


def _class_axes(detector: NetworkDetector[object], spares_scores: bool) -> dict[int, ClassAxis]:
    """By the `id` of each class-dependent variable."""
    return {
        id(variable): ClassAxis(detector.num_classes, lead, width, softmax and spares_scores)
        for output, lead, width, softmax in detector.class_layers()
        for variable in _by_output_channel(output)
    }


def _by_output_channel(output: Block | Linear) -> list[tf.Variable]:
    if isinstance(output, Block):
        return [*_by_output_channel(output.conv), *(output.norm.variables if output.norm else [])]
    return [output.kernel] if output.bias is None else [output.kernel, output.bias]
