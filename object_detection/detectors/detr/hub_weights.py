"""The tensors of a model.safetensors of `transformers`, for each variable of a model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import tensorflow as tf

from object_detection.checkpoints.pretrained import pytorch
from object_detection.config.families.detr import hub_folder
from object_detection.config.families.detr.hub_settings import Settings
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.detectors.detr import hub_keys
from object_detection.detectors.detr.d_fine import DFineTransformer
from object_detection.detectors.detr.distributions import EdgeBins
from object_detection.detectors.detr.network import CLASS_HEADS, RARE, Transformer
from object_detection.detectors.detr.original import OriginalTransformer
from object_detection.detectors.detr.rf_detr import RfDetrTransformer
from object_detection.nn.extractor import Extractor
from object_detection.nn.layers import Layer

_Arrays = dict[str, np.ndarray]

SPELLINGS = {
    OriginalTransformer: hub_keys.ORIGINAL,
    DFineTransformer: hub_keys.D_FINE,
    RfDetrTransformer: hub_keys.RF_DETR,
}
_NAMES_ON_SCREEN = 4


def read(
    path: str,
    extractor: Extractor,
    transformer: Transformer,
    num_classes: int,
    sources: Mapping[int, int] | None,
) -> list[tuple[tf.Variable, np.ndarray]]:
    """A value for every variable. A tensor that is missing, misshapen or unread is an error.

    `sources` has the file's class id for each of our ids that it knows. Without it, the ids are
    the file's own.
    """
    spelling = SPELLINGS[type(transformer)]
    arrays = _respelled(pytorch.read_tensors(path), spelling, path)
    if isinstance(transformer, DFineTransformer):
        _take_constants(arrays, transformer.bins, path)
    if isinstance(transformer, RfDetrTransformer):
        _drop_further_groups(arrays, len(transformer.proposals), transformer.num_queries)
    config = Settings.load(os.path.join(os.path.dirname(path), hub_folder.CONFIG))
    rows = hub_folder.rows_by_id(hub_folder.labels_in(config))
    columns: Sequence[int | None] = rows
    if sources is not None:
        columns = [
            rows[sources[n] - 1] if n in sources else None for n in range(1, num_classes + 1)
        ]

    values, missing, misshapen = [], [], []
    for layer, published in published_names(extractor, transformer):
        for name, variable in layer.weights.items():
            key = f"{published}.{pytorch.key_of(name)}"
            if (stored := arrays.pop(key, None)) is None:
                missing.append(key)
                continue
            array = pytorch.with_our_axes(name, stored)
            if layer.name.startswith(CLASS_HEADS):
                # After the classes comes "no object", or the denoising query of no class.
                extra = int(transformer.has_no_object or "denoising" in key)
                if array.shape[-1:] != (len(rows) + extra,):
                    misshapen.append(f"{key} is {list(stored.shape)} for {len(rows)} labels")
                    continue
                array = _class_columns(array, len(rows), columns, transformer.has_no_object)
            if array.shape != tuple(variable.shape):
                misshapen.append(f"{key} gives {list(array.shape)} for {list(variable.shape)}")
            values.append((variable, array))
    unread = [key for key in arrays if not re.fullmatch(spelling.spare, key)]
    _require_none({"Missing": missing, "Wrong shape": misshapen, "Not read": unread}, path)
    return values


def published_names(extractor: Extractor, transformer: Transformer) -> Iterator[tuple[Layer, str]]:
    """Each layer, with what stands before `.weight` and the like in its tensors' keys."""
    backbone, spelling = extractor.backbone, SPELLINGS[type(transformer)]
    for layer in backbone.layers():
        yield layer, spelling.backbone + (backbone.published_name(layer) or layer.name)
    for layer in [*extractor.neck.layers(), *transformer.layers()]:
        yield layer, hub_keys.respelled(layer.name.replace("/", "."), spelling.of_layers)


def _respelled(stored: _Arrays, spelling: hub_keys.Spelling, path: str) -> _Arrays:
    arrays: _Arrays = {}
    for old_key, whole in stored.items():
        key = hub_keys.respelled(old_key, spelling.of_files)
        if key != old_key and key in stored and re.fullmatch(spelling.spare, old_key):
            continue
        parts = {key: whole}
        if (joined := re.fullmatch(r"(.*)in_proj_(weight|bias)", key)) and whole.ndim:
            keys = (f"{joined[1]}{letter}_proj.{joined[2]}" for letter in "qkv")
            parts = dict(zip(keys, np.array_split(whole, 3), strict=True))
        for key, array in parts.items():
            earlier = arrays.setdefault(key, array)
            if earlier is not array and not np.array_equal(earlier, array):
                problem = f"It has different tensors under two names for {key}."
                raise InputError(problem, place=path, fix="Save the model again.")
    return arrays


def _take_constants(arrays: _Arrays, bins: EdgeBins, path: str) -> None:
    """D-FINE's weights are for one spacing of the bins."""
    constants = {"reg_scale": ("bin_scale", bins.scale), "up": ("bin_reach", bins.reach)}
    for key, (field, ours) in constants.items():
        stored = np.abs(arrays.pop(f"model.decoder.{key}", ours)).ravel()
        if stored.size and not np.allclose(stored, ours, rtol=1e-3):
            raise InputError(
                f"It is {ours:g}, but {path} was trained with {stored[0]:g}.",
                place=f"model.detr.d_fine.{field}",
                fix=f"Set it to {stored[0]:g}.",
            )


def _drop_further_groups(arrays: _Arrays, groups: int, num_queries: int) -> None:
    """RF-DETR's groups of queries only help it train, so a model may have just the first few."""
    numbers = {key: re.match(r"enc_out\w+\.(\d+)\.", key) for key in arrays}
    stored = max((int(found[1]) + 1 for found in numbers.values() if found), default=0)
    if stored <= groups:
        return
    logger.info("The weights have %d groups of queries, and the model takes %d.", stored, groups)
    for key, found in numbers.items():
        if found and int(found[1]) >= groups:
            del arrays[key]
        elif key in ("query_feat.weight", "reference_point_embed.weight"):
            is_whole = arrays[key].shape[:1] == (stored * num_queries,)
            arrays[key] = arrays[key][: groups * num_queries] if is_whole else arrays[key]


def _class_columns(
    array: np.ndarray, count: int, columns: Sequence[int | None], has_no_object: bool
) -> np.ndarray:
    """Our last axis, from the file's `count` classes, after which "no object" may stand.

    Under sigmoids, a new class starts as the mean of the file's. Under a softmax, that mean lies
    far below "no object", so a new class starts as a rarer copy of that.
    """
    new = array[..., :count].mean(axis=-1)
    if has_no_object:
        new = array[..., -1] + (RARE if array.ndim == 1 else 0)
    chosen = [new if column is None else array[..., column] for column in columns]
    no_object = [array[..., -1]] if has_no_object else []
    return np.stack(no_object + chosen, axis=-1)


def _require_none(faults: Mapping[str, Sequence[str]], path: str) -> None:
    lines = [
        f"\n  {title}: {len(keys)} ({wording.listed(keys, _NAMES_ON_SCREEN)})."
        for title, keys in faults.items()
        if keys
    ]
    if lines:
        raise InputError(
            f"Its tensors are not those of this model.{''.join(lines)}",
            place=path,
            fix="Use the `model` block that `object-detection init --model` writes for its folder,"
            " and the config.json that was saved with it.",
        )
