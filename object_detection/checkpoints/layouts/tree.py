"""Turns a layout into the objects that `tf.train.Checkpoint` saves and restores.

A layout is a nest of dicts and lists with layers as its leaves. Its keys and list positions
spell the paths in a checkpoint, and `None` keeps a position empty. A layer or a subtree may
stand in several places: all of them restore it, and the shortest (then the first) names it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow as tf

from object_detection.nn.blocks import Block
from object_detection.nn.layers import Layer

Layout = dict[str, Any]


class Node(tf.Module):
    """A place in a checkpoint. Its attributes are its children."""

    def __getitem__(self, key: str | int) -> Any:
        return getattr(self, str(key))


def build_nodes(layout: Layout, layers: Iterable[Layer]) -> dict[str, Any]:
    """The trackable object for each top entry of `layout`, which must cover all `layers`."""
    nodes: dict[int, Any] = {}

    def node_for(part: Any) -> Any:
        if id(part) not in nodes:
            nodes[id(part)] = make_node(part)
        return nodes[id(part)]

    def make_node(part: Any) -> Any:
        if isinstance(part, Layer):
            return part.trackable() or make_node(part.weights)
        if not isinstance(part, dict | list):
            return part
        node = Node()
        for name, child in part.items() if isinstance(part, dict) else enumerate(part):
            if child is not None:
                setattr(node, str(name), node_for(child))
        return node

    top = {name: node_for(part) for name, part in layout.items()}
    missing = [layer.name for layer in layers if id(layer) not in nodes]
    if missing:
        raise AssertionError(f"Checkpoints would leave out these layers: {missing}")
    return top


def functional(layers: Sequence[Layer]) -> Layout:
    """The children of a Keras functional model whose layers with weights are in this order."""
    return {f"layer_with_weights-{index}": layer for index, layer in enumerate(layers)}


def sequence(blocks: Iterable[Block]) -> list[Layer | None]:
    """A list that gives each block three positions: convolution, norm and activation."""
    return [entry for block in blocks for entry in (block.conv, block.norm, None)]
