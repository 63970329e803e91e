"""Where the HTML report of an evaluation may go."""

from __future__ import annotations

import os

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.outputs import Output

_MARKS = (b"default-src 'none'; img-src data:", b"<title>Evaluation report</title>")


class ReportFile:
    """Make it before the work, as it refuses a path that the report may not have."""

    def __init__(self, path: str, overwrite: bool) -> None:
        if os.path.isdir(files.native(path)) or not path.lower().endswith((".html", ".htm")):
            raise InputError(
                f'"{path}" is not the name of an HTML file.',
                place="--report",
                fix="Give one such as report.html.",
            )
        folder, self._name = os.path.split(files.native(path))
        # The page itself shows whose it is, so no hidden file need lie beside it.
        self._output = Output(
            folder or ".", overwrite=overwrite, recognises=_is_report, keeps_ledger=False
        )
        self._output.claim([self._name], advice="give --report another name")

    def write(self, page: str) -> None:
        with self._output.staging() as draft:
            files.write_text(draft / self._name, page)


def _is_report(path: str) -> bool:
    head = files.read_bytes(path)[:1000]
    return all(mark in head for mark in _MARKS)
