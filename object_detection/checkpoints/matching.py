"""Compares a checkpoint with live objects, by walking both graphs. Nothing is assigned."""

from __future__ import annotations

import collections
import dataclasses
from typing import NamedTuple

import tensorflow as tf

from object_detection.checkpoints import architectures, classes
from object_detection.checkpoints.contents import Contents
from object_detection.core.model import DetectionModel
from object_detection.core.wording import counted


class Pair(NamedTuple):
    """A live variable, and the key of the value that a restore would give it."""

    path: str
    variable: tf.Variable
    key: str  # Empty if the checkpoint has no such variable.


@dataclasses.dataclass(frozen=True)
class Match:
    """The live variables, by whether the checkpoint has them, and in the same shape."""

    contents: Contents
    matched: list[Pair]
    mismatched: list[Pair]
    missing: list[Pair]

    @property
    def complete(self) -> bool:
        return not (self.mismatched or self.missing)

    @property
    def keys(self) -> list[str]:
        return [pair.key for pair in self.matched]


def match(contents: Contents, root: tf.train.Checkpoint) -> Match:
    """What `root.restore` would do to each variable under `root`."""
    keys = _keys_by_identity(contents, root)
    result = Match(contents, [], [], [])
    for path, variable in variables_by_path(root).items():
        pair = Pair(path, variable, keys.get(id(variable)) or "")
        if not pair.key:
            result.missing.append(pair)
        elif tf.TensorShape(variable.shape).is_compatible_with(contents.shape(pair.key)):
            result.matched.append(pair)
        else:
            result.mismatched.append(pair)
    return result


def variables_by_path(root: tf.train.Checkpoint) -> dict[str, tf.Variable]:
    """Each variable under `root`, by the shortest path to it, which names it in a checkpoint."""
    variables = {}
    seen = {id(root): root}  # It holds the objects, or Python could reuse their ids.
    queue = collections.deque([("", root)])
    while queue:
        path, node = queue.popleft()
        for name, child in tf.train.TrackableView.children(node).items():
            if id(child) in seen:
                continue
            seen[id(child)] = child
            if _is_variable(child):
                variables[path + name] = child
            else:
                queue.append((f"{path}{name}/", child))
    return variables


def explain(result: Match, model: DetectionModel) -> tuple[str, str | None]:
    """Why a checkpoint does not fit `model`, and the change of config that would make it fit."""
    saved = result.contents.shapes_by_path
    variables = variables_by_path(tf.train.Checkpoint(model=model))
    live = {path: tuple(variable.shape) for path, variable in variables.items()}
    theirs = architectures.describe(saved) or "an unknown architecture"
    ours = architectures.describe(live) or type(model).__name__
    our_classes = getattr(model, "num_classes", None)
    their_classes = architectures.class_count(saved)
    assumed = architectures.class_count(live)
    if theirs == ours and their_classes and assumed and our_classes:
        # The count from shapes may include a background column. The live model tells if it does.
        their_classes += our_classes - assumed
    else:
        their_classes = architectures.class_count(saved, classes.largest_id(result.contents.prefix))

    remedy = None
    if theirs == ours and their_classes not in (None, our_classes) and _only_heads_differ(result):
        remedy = f"set num_classes to {their_classes}"
    elif path := _first_of_other_separability(result, saved):
        remedy = "set use_depthwise or use_separable_conv as in the checkpoint's own config"
        if switch := architectures.separable_switch(live, path):
            block, _, field = switch.rpartition(".")
            value = "false" if path.endswith("pointwise_kernel") else "true"
            remedy = f"set `{field}: {value}` in {block}"
    return (
        f"the checkpoint holds {theirs}{_for(their_classes)}, but the config builds"
        f" {ours}{_for(our_classes)}.{_differences(result)}",
        remedy,
    )


def _is_variable(node: object) -> bool:
    # Keras 3's variables are saved as variables, but are not instances of tf.Variable.
    return isinstance(node, tf.Variable) or (hasattr(node, "assign") and hasattr(node, "shape"))


def _keys_by_identity(contents: Contents, root: tf.train.Checkpoint) -> dict[int, str | None]:
    """Follows TensorFlow's rule: breadth first, and each saved node binds to one object."""
    bound = {0: root}
    queue = collections.deque([0])
    while queue:
        node = queue.popleft()
        live_children = tf.train.TrackableView.children(bound[node])
        for name, child in contents.children(node).items():
            if child not in bound and name in live_children:
                bound[child] = live_children[name]
                queue.append(child)
    return {id(live): contents.key(node) for node, live in bound.items() if _is_variable(live)}


def _for(classes: int | None) -> str:
    return f" for {counted(classes, 'class')}" if classes else ""


def _only_heads_differ(result: Match) -> bool:
    parts = {architectures.part_of(pair.path) for pair in result.mismatched}
    return not result.missing and all(part.endswith("head") for part in parts)


def _first_of_other_separability(result: Match, saved: architectures.Shapes) -> str | None:
    """The path of a kernel whose convolution is plain on one side and separable on the other."""
    other = {"kernel": "pointwise_kernel", "pointwise_kernel": "kernel"}
    for pair in result.missing:
        layer, _, name = pair.path.rpartition("/")
        if f"{layer}/{other.get(name)}" in saved:
            return pair.path
    return None


def _differences(result: Match) -> str:
    total = len(result.matched) + len(result.mismatched) + len(result.missing)
    sentences = []
    if result.mismatched:
        path, variable, key = max(result.mismatched, key=lambda pair: len(pair.variable.shape))
        sentences.append(
            f"{len(result.mismatched)} of {total} variables differ in shape, such as {path}:"
            f" {list(result.contents.shape(key))} there, {list(variable.shape)} here."
        )
    if result.missing:
        sentences.append(
            f"{len(result.missing)} of {total} variables are not in it, such as"
            f" {result.missing[0].path}."
        )
    return "".join(f"\n  {sentence}" for sentence in sentences or ["They share no variable."])
