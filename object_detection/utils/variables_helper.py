"""The one check that copies of the training loop make before they restore a checkpoint."""

from __future__ import annotations

import os

from object_detection.core import files
from object_detection.core.errors import InputRuntimeError

__all__ = ["ensure_checkpoint_supported"]


def ensure_checkpoint_supported(
    checkpoint_path: files.PathLike, checkpoint_type: str, model_dir: files.PathLike
) -> None:
    """Raises a `RuntimeError` if a run in `model_dir` would save over its fine-tune checkpoint."""
    folder = os.path.dirname(files.native(checkpoint_path))
    if os.path.realpath(folder) == os.path.realpath(files.native(model_dir)):
        raise InputRuntimeError(
            f"This {checkpoint_type} checkpoint is in model_dir, where training would replace it.",
            place=os.fspath(checkpoint_path),
            fix="Choose another model_dir.",
        )
