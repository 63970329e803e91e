"""Fetches weights from Hugging Face, once: later runs find them in its cache."""

from __future__ import annotations

import contextlib

from object_detection.core.errors import InputOSError
from object_detection.core.log import logger

_FILE = "model.safetensors"
_PLACE = "train_config.pretrained_backbone.hub_model"


class UnavailableError(InputOSError):
    """The weights are not in the cache, and could not be downloaded."""


def fetch(model: str) -> str:
    """The local path of a model's weights."""
    import huggingface_hub
    from huggingface_hub.errors import LocalEntryNotFoundError

    with contextlib.suppress(OSError, ValueError):
        return huggingface_hub.hf_hub_download(model, _FILE, local_files_only=True)
    logger.info("Downloading %s from Hugging Face.", model)
    try:
        return huggingface_hub.hf_hub_download(model, _FILE)
    # The client's errors differ from release to release, as do those of its HTTP library.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        if isinstance(error, LocalEntryNotFoundError):
            reason = "Hugging Face cannot be reached, so this machine may be offline."
        raise UnavailableError(
            f"The weights of {model} are not in the cache, and the download failed: {reason}",
            place=_PLACE,
            fix=f"Check the name and the connection, or copy its {_FILE} here and name that in"
            " `weights_path`. Without `pretrained_backbone`, training starts from random weights.",
        ) from error
