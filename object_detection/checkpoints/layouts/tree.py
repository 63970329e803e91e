"""Turns a layout into the objects that `tf.train.Checkpoint` saves and restores.

A layout is a nest of dicts and lists with layers as its leaves. Its keys and list positions
spell the paths in a checkpoint, and `None` keeps a position empty. A layer or a subtree may
stand in several places: all of them restore it, and the shortest (then the first) names it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import tensorflow as tf

from object_detection.nn.blocks import Block
from object_detection.nn.layers import Layer, found_in

Layout = dict[str, object]


class Node(tf.Module):
    """A place in a checkpoint. Its attributes are its children.

    As with a Keras layer, `trainable = False` freezes all that it holds.
    """

    def __init__(self, layers: Iterable[Layer] = ()) -> None:
        super().__init__()
        # Goes round tf.Module, which would save the attribute as a child of this node.
        object.__setattr__(self, "_held_layers", tuple(layers))

    def __setattr__(self, name: str, value: object) -> None:
        # A setter of `trainable` would not do: tf.Module skips assignments of an unchanged value.
        if name != "trainable":
            super().__setattr__(name, value)
            return
        for layer in self._held_layers:
            layer.trainable = bool(value)

    @property
    def trainable(self) -> bool:
        return any(layer.trainable for layer in self._held_layers)

    @property
    def trainable_variables(self) -> Sequence[tf.Variable]:
        frozen_layers = [layer for layer in self._held_layers if not layer.trainable]
        frozen = {id(variable) for layer in frozen_layers for variable in layer.variables}
        return tuple(v for v in super().trainable_variables if id(v) not in frozen)

    @property
    def non_trainable_variables(self) -> Sequence[tf.Variable]:
        trainable = set(map(id, self.trainable_variables))
        return tuple(v for v in self.variables if id(v) not in trainable)

    def __getitem__(self, key: str | int) -> tf.Module:
        return getattr(self, str(key))


def build_nodes(
    layout: Layout, layers: Iterable[Layer], roots: Mapping[str, Node] | None = None
) -> dict[str, tf.Module]:
    """The trackable object for each top entry of `layout`, which must cover all `layers`.

    `roots` are empty nodes to use for some of the entries.
    """
    nodes: dict[int, tf.Module] = {}
    given = {id(layout[name]): node for name, node in (roots or {}).items()}

    def node_for(part: object) -> tf.Module:
        if id(part) not in nodes:
            nodes[id(part)] = make_node(part)
        return nodes[id(part)]

    def make_node(part: object) -> tf.Module:
        if isinstance(part, Layer):
            return part.trackable() or fill(Node([part]), part.weights)
        if not isinstance(part, dict | list):
            return part
        return fill(given.get(id(part)) or Node(found_in([part], Layer)), part)

    def fill(node: Node, part: Mapping[str, object] | list[object]) -> Node:
        for name, child in part.items() if isinstance(part, Mapping) else enumerate(part):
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


def conv_and_norm(block: Block) -> Layout:
    return {"conv": block.conv, "norm": block.norm}
