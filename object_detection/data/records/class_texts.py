"""`LabelMap.match`, as TensorFlow operations."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping

import tensorflow as tf

from object_detection.config.label_map import LabelMap

UNKNOWN_ID = -1
_SPACES = r"[\s\v\pZ\x1c-\x1f\x{85}]+"  # What `str.strip` removes.


def ids(texts: tf.Tensor, label_map: LabelMap) -> tf.Tensor:
    """int32 [n] for string [n], with `UNKNOWN_ID` where no class fits."""
    exact = _look_up(texts, label_map.ids_by_text)
    lowered = tf.strings.lower(stripped(texts), "utf-8")
    return tf.where(exact >= 0, exact, _look_up(lowered, _ids_by_lower_case(label_map)))


def stripped(texts: tf.Tensor) -> tf.Tensor:
    """Valid UTF-8, which a record's text need not be, without outer spaces."""
    valid = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
    return tf.strings.regex_replace(valid, f"^{_SPACES}|{_SPACES}$", "")


def _ids_by_lower_case(label_map: LabelMap) -> dict[str, int]:
    """TensorFlow cannot fold case or compose accents, so each such spelling gets an entry."""
    spellings = {
        unicodedata.normalize(form, lowered)
        for text in map(str.strip, label_map.ids_by_text)
        for lowered in (text.lower(), text.casefold())
        for form in ("NFC", "NFD")
    }
    # With a space added, no spelling is an exact name, which would hide that two classes fit.
    matches = {spelling: label_map.match(spelling + " ") for spelling in sorted(spellings)}
    return {spelling: id_ for spelling, id_ in matches.items() if id_ is not None}


def _look_up(texts: tf.Tensor, table: Mapping[str, int]) -> tf.Tensor:
    # A hash table would be a resource, which each worker would have to set up.
    fits = tf.equal(texts[:, None], tf.constant([*table, ""]))
    return tf.reduce_max(tf.where(fits, [*table.values(), UNKNOWN_ID], UNKNOWN_ID), axis=1)
