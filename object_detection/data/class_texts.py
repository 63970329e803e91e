"""`LabelMap.match`, as TensorFlow operations."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping

import tensorflow as tf

from object_detection.config.label_map import LabelMap

UNKNOWN_ID = -1
_OUTER_SPACES = r"^[\s\pZ]+|[\s\pZ]+$"


def ids(texts: tf.Tensor, label_map: LabelMap) -> tf.Tensor:
    """int32 [n] for string [n], with `UNKNOWN_ID` where no class fits."""
    exact = _look_up(texts, label_map.ids_by_text)
    # A record's text need not be valid UTF-8, which the next two operations expect.
    valid = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
    lowered = tf.strings.lower(tf.strings.regex_replace(valid, _OUTER_SPACES, ""), "utf-8")
    return tf.where(exact >= 0, exact, _look_up(lowered, _ids_by_lower_case(label_map)))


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
