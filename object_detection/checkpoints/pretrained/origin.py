"""Where weights came from, and the error for those that cannot be had."""

from __future__ import annotations

from typing import NamedTuple

from object_detection.core.errors import InputOSError


class Origin(NamedTuple):
    """Runs and exports record it."""

    address: str  # An id on Hugging Face, or the URL or path of an archive or a folder.
    revision: str = ""  # A commit, or "sha256:" and an archive's hash. A folder has none.

    def __str__(self) -> str:
        return f"{self.address} ({self.revision})" if self.revision else self.address


class UnavailableError(InputOSError, FileNotFoundError):
    """The weights are not in the cache, and could not be downloaded."""
