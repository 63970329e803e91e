"""Fine-tuning under another label map: each class keeps its own weights, found by its name."""

from __future__ import annotations

import dataclasses

from object_detection.checkpoints import class_layers, classes
from object_detection.checkpoints.class_changes import Changes, compare
from object_detection.checkpoints.class_layers import ClassAxis
from object_detection.checkpoints.matching import Match, Pair
from object_detection.config.label_map import LabelMap
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.core.wording import listed
from object_detection.nn.detector import NetworkDetector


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
    model: DetectionModel, match: Match, given: LabelMap, is_whole: bool
) -> Renumbering | None:
    """None if the checkpoint is to be restored as it is, or not at all."""
    trained = classes.of_checkpoint(match.contents.prefix)
    if trained is None:
        return None
    changes = compare(trained, given)
    detector = getattr(model, "_detector", None)
    if not isinstance(detector, NetworkDetector):
        if is_whole and match.complete:
            _require_same_ids(changes, trained, given)
        return None
    axes = class_layers.class_axes(detector)
    if not any(id(pair.variable) in axes for pair in match.matched + match.mismatched):
        return None
    saved_count = trained.max_id if match.mismatched else model.num_classes

    def has_other_count(pair: Pair) -> bool:
        axis, saved = axes.get(id(pair.variable)), match.contents.shape(pair.key)
        return axis is not None and axis.shape_for(tuple(pair.variable.shape), saved_count) == saved

    sources = {
        id_: source
        for id_, source in changes.sources.items()
        if id_ <= model.num_classes and source <= saved_count
    }
    if match.mismatched and not (sources and all(map(has_other_count, match.mismatched))):
        return None
    anew = [repr(name) for id_, name in given.names.items() if id_ not in sources]
    if not (match.mismatched or changes.moved or anew):
        return None
    notes = [f"Classes are matched by name with {trained.place}."]
    if changes.moved:
        notes.append(f"These keep their weights under other ids: {listed(changes.moved)}.")
    if anew:
        notes.append(f"These are not in it, and start anew: {listed(anew)}.")
    whole = dataclasses.replace(match, matched=match.matched + match.mismatched, mismatched=[])
    return Renumbering(whole, axes, sources, " ".join(notes))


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
