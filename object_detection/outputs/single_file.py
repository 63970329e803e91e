"""One file that a flag names. Its content shows whose it is, so no ledger need lie beside it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.outputs.output import Output

HTML = (".html", ".htm")
_START_BYTES = 1000


class SingleFile:
    """Make it before the work, as it refuses a path that the file may not have."""

    def __init__(
        self,
        path: str,
        flag: str,
        suffixes: Sequence[str],
        is_ours: Callable[[bytes], bool],
        overwrite: bool,
        inputs: Iterable[str] = (),
    ) -> None:
        """`is_ours` gets the start of a file that is there already."""
        if os.path.isdir(files.native(path)) or not path.lower().endswith(tuple(suffixes)):
            kind = "an HTML" if suffixes == HTML else f"a {suffixes[0][1:].upper()}"
            fix = f"Give one such as {flag.lstrip('-')}{suffixes[0]}."
            raise InputError(f'"{path}" is not the name of {kind} file.', place=flag, fix=fix)
        folder, self._name = os.path.split(files.native(path))
        self._output = Output(
            folder or ".",
            overwrite=overwrite,
            inputs=inputs,
            recognises=lambda there: is_ours(files.read_bytes(there)[:_START_BYTES]),
            keeps_ledger=False,
        )
        self._output.claim([self._name], advice=f"give {flag} another name")

    def write(self, text: str) -> None:
        with self._output.staging() as draft:
            files.write_text(draft / self._name, text)
