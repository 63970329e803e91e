"""Small helpers for users' own conversion scripts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

import tensorflow as tf

from object_detection.core import arguments, files

# For each kind of feature: its list's type, what it holds, and how to get that.
_KINDS = {
    "int64": (tf.train.Int64List, "int", "Convert each value with `int()`."),
    "float": (tf.train.FloatList, "float", "Convert each value with `float()`."),
    "bytes": (tf.train.BytesList, "bytes", "Convert text with `.encode()`."),
}


def int64_feature(value: int) -> tf.train.Feature:
    return _feature("int64", value, is_list=False)


def int64_list_feature(value: Iterable[int]) -> tf.train.Feature:
    return _feature("int64", value, is_list=True)


def float_feature(value: float) -> tf.train.Feature:
    return _feature("float", value, is_list=False)


def float_list_feature(value: Iterable[float]) -> tf.train.Feature:
    return _feature("float", value, is_list=True)


def bytes_feature(value: bytes) -> tf.train.Feature:
    return _feature("bytes", value, is_list=False)


def bytes_list_feature(value: Iterable[bytes]) -> tf.train.Feature:
    return _feature("bytes", value, is_list=True)


def read_examples_list(path: files.PathLike) -> list[str]:
    """Returns the first word of each line that has one, such as the names in `train.txt`."""
    arguments.require_path(path, "path")
    return [line.split()[0] for line in files.read_text(path).splitlines() if line.strip()]


def recursive_parse_xml_to_dict(xml: Element) -> dict[str, Any]:
    """Returns `{xml.tag: content}`, where content is a leaf's text or a dict of the children.

    The `object` children become a list. Of other repeated tags the last is kept.
    """
    if not hasattr(xml, "tag"):
        fix = "Pass `etree.fromstring(text)`, or `etree.parse(path).getroot()`."
        arguments.refuse(xml, "xml", "an XML element", fix)
    if len(xml) == 0:
        return {xml.tag: xml.text}
    content: dict[str, Any] = {}
    for child in xml:
        value = recursive_parse_xml_to_dict(child)[child.tag]
        if child.tag == "object":
            content.setdefault("object", []).append(value)
        else:
            content[child.tag] = value
    return {xml.tag: content}


def _feature(kind: str, value: Any, is_list: bool) -> tf.train.Feature:
    list_type, item, fix = _KINDS[kind]
    wanted = f"a list of {item}" if is_list else f"one {item} value"
    has_many = isinstance(value, Iterable) and not isinstance(value, (str, bytes))
    values = value if is_list else [value]
    try:
        held = list_type(value=map(_plain_integer, values) if kind == "int64" else values)
    except TypeError:
        if has_many and not is_list:
            fix = f"For several values, call `{kind}_list_feature`."
        elif is_list and not has_many:
            fix = f"For one value, call `{kind}_feature`."
        arguments.refuse(value, "value", wanted, fix)
    return tf.train.Feature(**{f"{kind}_list": held})


def _plain_integer(value: int) -> int:
    # Scripts pass flags such as `difficult` as booleans, which protobuf 7 no longer takes.
    return int(value) if isinstance(value, bool) else value
