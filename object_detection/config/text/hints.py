"""What to tell someone who named a field that a block does not have."""

from __future__ import annotations

from google.protobuf.message import Message

from object_detection.config import schema
from object_detection.core import wording

_OTHER_KINDS = {
    "item": "This looks like a label map. Give the pipeline config here.",
    "model": "This looks like a pipeline config. Give the label map here.",
}


def for_unknown_field(name: str, block: schema.Descriptor, root: Message) -> str:
    """The fix for field `name` in a block with descriptor `block`, somewhere below `root`."""
    if block is root.DESCRIPTOR and name in _OTHER_KINDS:
        return _OTHER_KINDS[name]
    nearest = wording.nearest(name, block.fields_by_name)
    inside = sorted(schema.places_of(name, block), key=len)
    homes = inside or [
        place for place in schema.places_of(name, root.DESCRIPTOR) if _is_used(root, place)
    ]
    places = " or ".join(f"`{place}`" if place else "the top level" for place in homes[:3])
    hints = [f"Did you mean `{nearest}`?"] if nearest else []
    if homes:
        hints.append(f"`{name}` belongs in {places}.")
    if not hints:
        fields = wording.listed(block.fields_by_name, limit=12)
        hints.append(f"Remove it. The fields here are: {fields}." if fields else "Remove it.")
    return " ".join(hints)


def _is_used(root: Message, place: str) -> bool:
    """False for a place inside an alternative that the config did not choose."""
    message = root
    for name in filter(None, place.split(".")):
        field = message.DESCRIPTOR.fields_by_name[name]
        if schema.is_repeated(field):
            return True
        oneof = field.containing_oneof
        if oneof and message.WhichOneof(oneof.name) not in (None, name):
            return False
        message = getattr(message, name)
    return True
