"""What an object-based checkpoint holds, read without a model."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from object_detection.checkpoints import architectures
from object_detection.core import tf_internals
from object_detection.core.errors import InputError, InputOSError

_VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
_AVERAGE_SLOT = "average"
# TensorFlow's reader maps its status codes to all of these.
_READ_ERRORS = (tf.errors.OpError, RuntimeError, ValueError, IndexError)


class DamagedCheckpointError(InputOSError):
    """The files of a checkpoint are cut short, missing or corrupt."""


class Contents:
    """A checkpoint's object graph and values. Nodes are numbers, and the root is 0."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        try:
            self._reader = tf.train.load_checkpoint(prefix)
            self._shapes = self._reader.get_variable_to_shape_map()
        except _READ_ERRORS as error:
            if "[" in prefix:
                raise InputError(
                    "TensorFlow cannot read a checkpoint whose path has square brackets.",
                    place=prefix,
                    fix="Rename the folder.",
                ) from error
            raise self._damaged("its .index file cannot be read") from error
        if not self._shapes:
            raise self._damaged("its .index file lists no values")
        if tf_internals.OBJECT_GRAPH_KEY not in self._shapes:
            raise InputOSError(
                "This is a name-based checkpoint from TF1, which TF2 models cannot restore.",
                place=prefix,
                fix="Use a TF2 checkpoint (ckpt-0.index) with its own pipeline.config. The nearest"
                f" supported model is {architectures.nearest_to_tf1(self._shapes)}.",
            )
        self._nodes = tf_internals.checkpoint_nodes(self.value)

    def children(self, node: int = 0) -> dict[str, int]:
        return {child.local_name: child.node_id for child in self._nodes[node].children}

    def key(self, node: int) -> str | None:
        """The key of the node's value, if it is a variable."""
        keys = [attribute.checkpoint_key for attribute in self._nodes[node].attributes]
        return next((key for key in keys if key.endswith(_VALUE_SUFFIX)), None)

    def shape(self, key: str) -> tuple[int, ...]:
        return tuple(self._shapes[key])

    def value(self, key: str) -> np.ndarray:
        try:
            return self._reader.get_tensor(key)
        except _READ_ERRORS as error:
            raise self._damaged("its .data file is missing, cut short or corrupt") from error

    def verify(self) -> None:
        """Reads every value, which checks it against its checksum."""
        for key in self._shapes:
            if key.endswith(_VALUE_SUFFIX):
                self.value(key)

    def require_finite(self, keys: Iterable[str]) -> None:
        """Reads the value of each key, and refuses NaN and infinity."""
        for key in keys:
            value = np.asarray(self.value(key))
            if value.dtype.kind in "fV" and not np.isfinite(value).all():  # bfloat16's kind is V.
                raise InputError(
                    f"The checkpoint holds NaN or infinity in {key.removesuffix(_VALUE_SUFFIX)}:"
                    " the run that wrote it diverged.",
                    place=self.prefix,
                    fix="Use an earlier checkpoint, or train again at a lower learning rate.",
                )

    @property
    def step(self) -> int | None:
        """The training step. Only the checkpoints of a run have one."""
        node = self.children().get("step")
        key = None if node is None else self.key(node)
        return int(self.value(key)) if key and self.shape(key) == () else None

    @property
    def variable_keys(self) -> list[str]:
        """The key of each variable, optimizer slots aside."""
        keys = (key for key in self._shapes if key.endswith(_VALUE_SUFFIX))
        return sorted(key for key in keys if "/.OPTIMIZER_SLOT/" not in key)

    @property
    def shapes_by_path(self) -> dict[str, tuple[int, ...]]:
        return {key.removesuffix(_VALUE_SUFFIX): self.shape(key) for key in self.variable_keys}

    @property
    def average_keys(self) -> dict[str, str]:
        """For the key of each variable that has a moving average, the key of that average."""
        pairs = (
            (self.key(slot.original_variable_node_id), self.key(slot.slot_variable_node_id))
            for node in self._nodes
            for slot in node.slot_variables
            if slot.slot_name == _AVERAGE_SLOT
        )
        return {variable: average for variable, average in pairs if variable and average}

    def _damaged(self, what: str) -> DamagedCheckpointError:
        return DamagedCheckpointError(
            f"The checkpoint is damaged: {what}.",
            place=self.prefix,
            fix="Copy or download its .index and .data files again, or use an earlier checkpoint.",
        )
