"""Users' runs must open in every later release, so no checkpoint key or shape may change.

keys/ has each architecture's keys as a tree. A failure shows the lines that differ. To record a
new architecture, run this file as a script: it never rewrites a file that is there.
"""

import difflib
import itertools
import pathlib
import tempfile

import pytest
import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.config import catalogue

FOLDER = pathlib.Path(__file__).with_name("keys")
ARCHITECTURES = sorted({model.architecture for model in catalogue.models()})
_SIDED = ["eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"]
_KEYPOINTS = ["nose", *(f"{side}_{part}" for part in _SIDED for side in ("left", "right"))]


def saved_shapes(architecture, folder):
    named = catalogue.find(architecture)
    config = named.config().model
    if "keypoints" in named.predicts:
        points = " ".join(f'keypoints {{ id: {n} label: "{p}" }}' for n, p in enumerate(_KEYPOINTS))
        (folder / "person.pbtxt").write_text(f'item {{ id: 1 name: "person" {points} }}')
        config.center_net.keypoint_label_map_path = str(folder / "person.pbtxt")
    model = model_builder.build(config, is_training=True)
    return tf.train.list_variables(tf.train.Checkpoint(model=model).write(str(folder / "ckpt")))


def as_tree(shapes):
    """One line for each layer, under a line for each path that leads to layers."""
    variables = sorted(
        (key.removesuffix("/.ATTRIBUTES/VARIABLE_VALUE").split("/"), shape)
        for key, shape in shapes
        if key.startswith("model/")
    )
    lines = []
    for parent, below in itertools.groupby(variables, lambda variable: variable[0][:-2]):
        lines.append("/".join(parent))
        for layer, own in itertools.groupby(below, lambda variable: variable[0][-2]):
            sized = (f"{path[-1]}[{','.join(map(str, shape))}]" for path, shape in own)
            lines.append(f"  {layer}: {' '.join(sized)}")
    return lines


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_keys_and_shapes_are_those_that_were_released(architecture):
    released = (FOLDER / f"{architecture}.txt").read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:  # Pytest would keep gigabytes of checkpoints.
        now = as_tree(saved_shapes(architecture, pathlib.Path(folder)))
    changes = list(difflib.unified_diff(released, now, "released", "now", lineterm=""))
    assert not changes, "\n".join(changes)


def test_no_released_architecture_is_gone():
    assert {path.stem for path in FOLDER.glob("*.txt")} <= set(ARCHITECTURES)


if __name__ == "__main__":
    for name in ARCHITECTURES:
        if not (path := FOLDER / f"{name}.txt").exists():
            with tempfile.TemporaryDirectory() as scratch:
                tree = as_tree(saved_shapes(name, pathlib.Path(scratch)))
            path.write_text("".join(f"{line}\n" for line in tree))
