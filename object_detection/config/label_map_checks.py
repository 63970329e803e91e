"""Checks a label map against the model, and against another label map."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Collection, Iterable

from object_detection.config import limits
from object_detection.config.label_map import LabelMap
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings


def against_num_classes(
    label_map: LabelMap, num_classes: int, used_ids: Collection[int] | None = None
) -> Findings:
    """Finds classes that the model has no output for.

    `used_ids` are the ids that the records hold, if they were read. A class beyond `num_classes`
    that no record holds does no harm, so it is a warning; otherwise it is an error.
    """
    findings = Findings()
    beyond = [id_ for id_ in label_map.names if id_ > num_classes]
    lost = [id_ for id_ in beyond if used_ids is None or id_ in used_ids]
    fix = f"Set `num_classes: {label_map.max_id}`, the largest id in the label map."
    if label_map.max_id > limits.MAX_CLASSES:
        fix = limits.RENUMBER
    if lost:
        classes = _classes(label_map, lost)
        problem = f"`num_classes` is {num_classes}, so {classes} could never be learned."
        findings.errors.append(InputError(problem, place=label_map.place, fix=fix))
    elif beyond:
        findings.warnings.append(
            f"{label_map.place}: `num_classes` is {num_classes}, which leaves out "
            f"{_classes(label_map, beyond)}. The records that were read hold no such object. {fix}"
        )
    elif num_classes > label_map.max_id:
        findings.notes.append(
            f"`num_classes` is {num_classes}, but the largest id in {label_map.place} is "
            f"{label_map.max_id}. The model's other outputs stay unused."
        )
    return findings


def train_against_eval(train_map: LabelMap, eval_map: LabelMap) -> Findings:
    """Finds classes that the two maps number differently. Either may have classes of its own."""
    findings = Findings()
    renumbered, unknown = [], []
    trained = {(item.id, item.name, item.display_name) for item in train_map.proto.item}
    for item in eval_map.proto.item:
        if (item.id, item.name, item.display_name) in trained:
            continue
        texts = [text for text in (item.name, item.display_name) if text]
        train_ids = [id_ for id_ in map(train_map.match, texts) if id_ is not None]
        if not texts or item.id == 0 or _has_item(train_map, item.id, texts, train_ids):
            continue
        if train_ids:
            renumbered.append(f"{texts[-1]!r} is {train_ids[0]} in training and {item.id} here")
        elif item.id in train_map.names:
            unknown.append(
                f"id {item.id} is {train_map.names[item.id]!r} in training and {texts[-1]!r} here"
            )
        else:
            unknown.append(f"{texts[-1]!r} (id {item.id}) is not trained")
    if renumbered:
        findings.errors.append(
            InputError(
                f"This label map numbers the classes differently from the training one, "
                f"{train_map.place}: {wording.listed(renumbered + unknown)}.",
                place=eval_map.place,
                fix="Give both readers the same `label_map_path`.",
            )
        )
    elif unknown:
        findings.warnings.append(
            f"{eval_map.place} differs from the training label map, {train_map.place}: "
            f"{wording.listed(unknown)}."
        )
    return findings


def _has_item(label_map: LabelMap, id_: int, texts: list[str], matched_ids: list[int]) -> bool:
    # Where items share a name, `match` gives only the last of their ids.
    return id_ in matched_ids or label_map.names.get(id_) in texts


def _classes(label_map: LabelMap, ids: Iterable[int]) -> str:
    return wording.listed(f"{label_map.names[id_]!r} (id {id_})" for id_ in ids)


@dataclasses.dataclass
class Changes:
    """How the classes of a label map relate to an earlier one's, as phrases for messages."""

    # For each new id whose class the earlier map has, the id that it had there.
    sources: dict[int, int] = dataclasses.field(default_factory=dict)
    moved: list[str] = dataclasses.field(default_factory=list)
    renamed: list[str] = dataclasses.field(default_factory=list)  # An unknown name at a used id.
    added: list[str] = dataclasses.field(default_factory=list)
    dropped: list[str] = dataclasses.field(default_factory=list)


def compare(earlier: LabelMap, now: LabelMap) -> Changes:
    """A class is known by its name or its display name, as `LabelMap.match` finds them."""
    changes, earlier_texts = Changes(), _texts_by_id(earlier)
    for id_, texts in _texts_by_id(now).items():
        # Where items share a name, `match` gives only the last of their ids.
        own = earlier_texts.get(id_, ())
        ids = {text: id_ if text in own else earlier.match(text) for text in texts}
        found = {text: was for text, was in ids.items() if was}
        if found:
            changes.sources[id_] = next(iter(found.values()))
            strays = {was: text for text, was in reversed(found.items()) if was != id_}
            changes.moved += [
                f"{text!r} had id {was} and has {id_}" for was, text in strays.items()
            ]
        elif texts and own:
            changes.renamed.append(f"id {id_} was {earlier.names[id_]!r} and is {texts[0]!r}")
        elif id_ in earlier.names:  # One of the two has no name to go by.
            changes.sources[id_] = id_
        else:
            changes.added.append(f"{now.names[id_]!r} (id {id_})")
    still_used = {*now.names, *changes.sources.values()}
    changes.dropped = [
        f"{name!r} (id {id_})" for id_, name in earlier.names.items() if id_ not in still_used
    ]
    return changes


def _texts_by_id(label_map: LabelMap) -> dict[int, list[str]]:
    """The name that is shown comes first."""
    texts: dict[int, list[str]] = collections.defaultdict(list)
    for item in label_map.proto.item:
        if item.id > 0:
            texts[item.id] += filter(None, [item.display_name, item.name])
    return dict(sorted(texts.items()))
