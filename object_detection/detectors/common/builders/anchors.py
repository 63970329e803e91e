"""`AnchorGenerator` messages to anchor generators."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sized

import numpy as np

from object_detection.config.schema import chosen
from object_detection.core.errors import InputError
from object_detection.ops.anchors import (
    AnchorGenerator,
    Grid,
    PixelAnchors,
    RelativeAnchors,
    shape_of,
)
from object_detection.protos import anchor_generator_pb2
from object_detection.protos.flexible_grid_anchor_generator_pb2 import (
    AnchorGrid,
    FlexibleGridAnchorGenerator,
)
from object_detection.protos.grid_anchor_generator_pb2 import GridAnchorGenerator
from object_detection.protos.multiscale_anchor_generator_pb2 import MultiscaleAnchorGenerator
from object_detection.protos.ssd_anchor_generator_pb2 import SsdAnchorGenerator


def build(
    config: anchor_generator_pb2.AnchorGenerator, place: str, maps: int, one_size: bool = False
) -> AnchorGenerator:
    """`maps` feature maps need anchors. With `one_size`, the model's resizer has a static size."""
    kind, given = chosen(config, place)
    place = f"{place}.{kind}"
    generator = _BUILDERS[kind](given, place)
    if 0 in generator.per_cell:
        raise InputError(
            "A feature map has no anchors.", place=place, fix="Give at least one scale."
        )
    if len(generator.per_cell) != maps:
        raise InputError(
            f"There are anchors for {len(generator.per_cell)} feature maps, "
            f"but the feature extractor gives {maps}.",
            place=place,
            fix="Give both the same `num_layers`, or the same `min_level` and `max_level`.",
        )
    if isinstance(generator, PixelAnchors):
        return dataclasses.replace(generator, as_if_static=one_size)
    return generator


def _grid(config: GridAnchorGenerator, place: str) -> AnchorGenerator:
    units = [shape_of(scale, ratio) for ratio in config.aspect_ratios for scale in config.scales]
    shapes = tuple((height * config.height, width * config.width) for height, width in units)
    return PixelAnchors((_placed(shapes, config),))


def _flexible(config: FlexibleGridAnchorGenerator, place: str) -> AnchorGenerator:
    grids = []
    for grid in config.anchor_grid:
        _same_length(place, base_sizes=grid.base_sizes, aspect_ratios=grid.aspect_ratios)
        grids.append(_placed(tuple(map(shape_of, grid.base_sizes, grid.aspect_ratios)), grid))
    return PixelAnchors(tuple(grids), config.normalize_coordinates)


def _placed(
    shapes: tuple[tuple[float, float], ...], config: GridAnchorGenerator | AnchorGrid
) -> Grid:
    stride = (config.height_stride, config.width_stride)
    return Grid(shapes, stride, (config.height_offset, config.width_offset))


def _multiscale(config: MultiscaleAnchorGenerator, place: str) -> AnchorGenerator:
    octave = [2 ** (i / config.scales_per_octave) for i in range(config.scales_per_octave)]
    grids = []
    for level in range(config.min_level, config.max_level + 1):
        stride = 2**level
        sizes = [config.anchor_scale * stride * step for step in octave]
        shapes = tuple(shape_of(size, ratio) for ratio in config.aspect_ratios for size in sizes)
        grids.append(Grid(shapes, (stride, stride), (stride / 2, stride / 2)))
    return PixelAnchors(tuple(grids), config.normalize_coordinates, offset_needs_even_fit=True)


def _ssd(config: SsdAnchorGenerator, place: str) -> AnchorGenerator:
    evenly = np.linspace(config.min_scale, config.max_scale, max(config.num_layers, 0)).tolist()
    scales = list(config.scales) or evenly
    layers = []
    for index, (scale, following) in enumerate(zip(scales, [*scales[1:], 1.0], strict=False)):
        specs = [(scale, ratio) for ratio in config.aspect_ratios]
        if index == 0 and config.reduce_boxes_in_lowest_layer:
            specs = [(0.1, 1.0), (scale, 2.0), (scale, 0.5)]
        elif config.interpolated_scale_aspect_ratio > 0:
            specs.append((math.sqrt(scale * following), config.interpolated_scale_aspect_ratio))
        units = [shape_of(*spec) for spec in specs]
        base_height, base_width = config.base_anchor_height, config.base_anchor_width
        layers.append(tuple((height * base_height, width * base_width) for height, width in units))

    def pairs(name: str) -> tuple[tuple[float, float], ...]:
        axes = {f"{axis}_{name}": getattr(config, f"{axis}_{name}") for axis in ("height", "width")}
        if any(axes.values()):
            _same_length(place, layers=layers, **axes)
        return tuple((float(y), float(x)) for y, x in zip(*axes.values(), strict=True))

    return RelativeAnchors(tuple(layers), pairs("stride"), pairs("offset"))


def _same_length(place: str, **lists: Sized) -> None:
    if len({len(values) for values in lists.values()}) > 1:
        counts = ", ".join(f"{len(values)} {name}" for name, values in lists.items())
        raise InputError(f"There are {counts}.", place=place, fix="Give as many of each.")


_BUILDERS: dict[str, Callable[..., AnchorGenerator]] = {
    "grid_anchor_generator": _grid,
    "flexible_grid_anchor_generator": _flexible,
    "multiscale_anchor_generator": _multiscale,
    "ssd_anchor_generator": _ssd,
}
