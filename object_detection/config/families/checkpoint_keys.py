"""How a family's checkpoints are recognised without a model: by their variables' paths."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping

# By each variable's path, such as "model/_box_predictor/_shared_nets/0/0/kernel".
Shapes = Mapping[str, tuple[int, ...]]


@dataclasses.dataclass(frozen=True)
class CheckpointKeys:
    """Each mapping takes a name to a regular expression. The first that a path contains counts."""

    # What messages call a model of the family. No other family's paths may match.
    architectures: Mapping[str, str]
    # What reports call its parts. The name of one that may depend on the classes ends in "head".
    # Other paths in `_feature_extractor` count as the backbone's or the neck's.
    parts: Mapping[str, str]
    # Assumes a background column where the published configs have one.
    class_count: Callable[[Shapes], int | None]
    # Fields that make convolutions separable, and that a checkpoint's own config may leave out.
    separable_switches: Mapping[str, str] = dataclasses.field(default_factory=dict)


def output_channels(shapes: Shapes, head: str) -> int | None:
    """Of the last layer with a bias whose path contains the regular expression `head`."""
    biases = [path for path in shapes if re.search(head + r"(.*/)?bias$", path)]
    return shapes[max(biases)][0] if biases else None
