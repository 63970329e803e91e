"""Small helpers for users' own conversion scripts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from object_detection.config import files


def int64_feature(value: int) -> tf.train.Feature:
    return int64_list_feature([value])


def int64_list_feature(value: Iterable[int]) -> tf.train.Feature:
    return tf.train.Feature(int64_list=tf.train.Int64List(value=map(_plain_integer, value)))


def float_feature(value: float) -> tf.train.Feature:
    return float_list_feature([value])


def float_list_feature(value: Iterable[float]) -> tf.train.Feature:
    return tf.train.Feature(float_list=tf.train.FloatList(value=value))


def bytes_feature(value: bytes) -> tf.train.Feature:
    return bytes_list_feature([value])


def bytes_list_feature(value: Iterable[bytes]) -> tf.train.Feature:
    return tf.train.Feature(bytes_list=tf.train.BytesList(value=value))


def read_examples_list(path: files.PathLike) -> list[str]:
    """Returns the first word of each line that has one, such as the names in `train.txt`."""
    return [line.split()[0] for line in files.read_text(path).splitlines() if line.strip()]


def recursive_parse_xml_to_dict(xml: Any) -> dict[str, Any]:
    """Returns `{xml.tag: content}`, where content is a leaf's text or a dict of the children.

    The `object` children become a list. Of other repeated tags the last is kept.
    """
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


def _plain_integer(value: int) -> int:
    # Scripts pass flags such as `difficult` as booleans, which protobuf 7 no longer takes.
    return int(value) if isinstance(value, bool) else value
