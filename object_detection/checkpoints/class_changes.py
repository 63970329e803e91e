"""How the classes of one label map relate to those of an earlier one, by their names."""

from __future__ import annotations

import collections
import dataclasses

from object_detection.config.label_map import LabelMap


@dataclasses.dataclass
class Changes:
    """The lists hold phrases for messages."""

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
