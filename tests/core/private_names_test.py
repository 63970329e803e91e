"""No module but core/tf_internals.py uses a private name of TensorFlow or Keras."""

import ast
import functools
import importlib
import pathlib
import re

import pytest
import tensorflow as tf
import tf_keras
from tf_keras.optimizers import legacy

import object_detection
from object_detection.core import tf_internals

PACKAGE = pathlib.Path(object_detection.__file__).parent
PRIVATE_MODULE = re.compile(r"(tensorflow\.(python|core|compiler|lite\.python)|(tf_)?keras\.src)\b")
NAMED_TUPLES = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}


@pytest.fixture(scope="module")
def trees():
    """The syntax of each hand-written module but tf_internals, by its name."""
    return {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(
            path.read_bytes()
        )
        for path in PACKAGE.rglob("*.py")
        if not path.match("*_pb2.py") and not path.samefile(tf_internals.__file__)
    }


def is_private(name):
    return name.startswith("_") and (not name.endswith("__") or name.startswith("__internal"))


def defined_in(tree):
    """Functions, classes, variables, and the attributes that objects give themselves."""
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                yield name
            case ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                yield name


@functools.cache
def private_words_of_tensorflow():
    """They tell its attributes from those of the standard library and of users' models."""
    folders = pathlib.Path(tf.__file__).parent / "python", pathlib.Path(tf_keras.__file__).parent
    texts = (path.read_bytes() for folder in folders for path in folder.rglob("*.py"))
    return {word.decode() for text in texts for word in set(re.findall(rb"\.(_\w+)", text))}


def foreign_names(tree, own):
    """TensorFlow's private modules, and its private attributes that are not among our `own`."""
    for node in ast.walk(tree):
        imported, attribute = [], ""
        match node:
            case ast.Import(names=names):
                imported = [alias.name for alias in names]
            case ast.ImportFrom(module=module, names=names):
                imported = [f"{module}.{alias.name}" for alias in names]
            case ast.Attribute(value=ast.Name(id="sys")):
                pass  # Python's own, which TensorFlow uses too.
            case ast.Attribute(attr=attribute):
                pass
            case ast.Call(
                func=ast.Name(id="getattr" | "hasattr" | "setattr"),
                args=[_, ast.Constant(value=attribute), *_],
            ):
                pass
        for name in imported:
            is_theirs = name.startswith(("tensorflow", "tf_keras", "keras"))
            if PRIVATE_MODULE.match(name) or (is_theirs and any(map(is_private, name.split(".")))):
                yield name
        is_foreign = is_private(attribute) and attribute not in own | NAMED_TUPLES
        if is_foreign and attribute in private_words_of_tensorflow():
            yield attribute


def overridden_in(kind):
    """The private methods that a class takes over from a base of TensorFlow's."""
    libraries = ("tensorflow", "tf_keras", "keras")
    bases = [base for base in kind.__mro__[1:] if base.__module__.startswith(libraries)]
    methods = [name for name, value in vars(kind).items() if is_private(name) and callable(value)]
    return [name for name in methods if any(hasattr(base, name) for base in bases)]


def test_no_other_module_names_one(trees):
    own = {name for tree in trees.values() for name in defined_in(tree)}
    found = {(module, name) for module, tree in trees.items() for name in foreign_names(tree, own)}
    assert not found


def test_no_other_module_overrides_one(trees):
    found = [
        (module, node.name, name)
        for module, tree in trees.items()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and node.bases
        for name in overridden_in(getattr(importlib.import_module(module), node.name))
    ]
    assert not found


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("from tensorflow.python.eager import context", 1),
        ("from tensorflow import python", 1),
        ("import tf_keras.src.backend", 1),
        ("from tensorflow import __internal__", 1),
        ("tf.__internal__.monitoring", 1),
        ("graph._variable_creator_stack = []", 1),
        ("self._track_trackable(part)", 1),
        ("getattr(strategy, '_collective_ops', None)", 1),
        ("import tensorflow.compat.v1; self._name = tf.__version__; row._replace(a=it._name)", 0),
        ("model._feature_extractor; sys._getframe()", 0),
        ("model._layers", 1),
    ],
)
def test_the_search_finds_each_kind_of_use(code, count):
    tree = ast.parse(code)
    assert len(list(foreign_names(tree, set(defined_in(tree))))) == count


def test_the_search_finds_an_override():
    class Custom(legacy.SGD):
        def _create_slots(self, variables): ...

        def _of_our_own(self): ...

    assert overridden_in(Custom) == ["_create_slots"]
