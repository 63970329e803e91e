"""Fetches files from Hugging Face, once: later runs find them in its cache.

An id may end in `@REVISION`. Without that, it stands for the commit in config/published.py, or else
for the one that was the newest at its first download.
"""

from __future__ import annotations

import contextlib
import os

from object_detection.checkpoints.pretrained.origin import Origin, UnavailableError
from object_detection.config import published
from object_detection.core.log import logger

WEIGHTS = "model.safetensors"

_PLACE = "train_config.pretrained_backbone.hub_model"


def fetch(model: str) -> str:
    """The local path of a backbone's weights."""
    try:
        return fetch_file(model, WEIGHTS)
    except UnavailableError as error:
        raise UnavailableError(
            error.problem,
            place=_PLACE,
            fix=f"Check the name and the connection, or copy its {WEIGHTS} here and name that in"
            " `weights_path`. Without `pretrained_backbone`, training starts from random weights.",
        ) from error


def fetch_file(model: str, file: str, download: bool = True) -> str:
    """The local path of one of a model's files."""
    import huggingface_hub

    name, _, revision = model.partition("@")
    known = published.BY_ADDRESS.get(name)
    wanted = revision or (known and known.revision) or None
    with contextlib.suppress(OSError, ValueError):
        return huggingface_hub.hf_hub_download(name, file, revision=wanted, local_files_only=True)
    absent = f"The {file} of {name} is not in the cache"
    if not download:
        raise UnavailableError(f"{absent}.")
    logger.info("Downloading %s from Hugging Face.", name if file == WEIGHTS else f"{name}/{file}")
    try:
        return huggingface_hub.hf_hub_download(name, file, revision=wanted)
    # The client's errors differ from release to release, as do those of its HTTP library.
    except Exception as error:
        raise UnavailableError(f"{absent}, and the download failed: {_reason(error)}") from error


def origin_of(model: str, path: str) -> Origin:
    """Of a file that was fetched. The cache keeps it in a folder named after its commit."""
    return Origin(model.partition("@")[0], os.path.basename(os.path.dirname(path)))


def _reason(error: Exception) -> str:
    from huggingface_hub import errors

    # The client wraps a refusal in the error that it has for no connection at all.
    answers = (getattr(each, "response", None) for each in (error, error.__cause__))
    status = next((answer.status_code for answer in answers if answer is not None), None)
    if status in (401, 403, 404):
        return f"Hugging Face has no such file that you may read (status {status})."
    if status is None and isinstance(error, errors.LocalEntryNotFoundError):
        return "Hugging Face cannot be reached, so this machine may be offline."
    return str(error).strip().partition("\n")[0] or type(error).__name__
