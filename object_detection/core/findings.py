"""Internal: what a check found, collected so that all faults are reported together."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator

from object_detection.core.errors import InputError, raise_together
from object_detection.core.log import logger


@dataclasses.dataclass
class Findings:
    """Errors stop a run. Warnings may harm its result. Notes say what was mended or chosen."""

    errors: list[InputError] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.errors

    def ok_in(self, block: str) -> bool:
        """Whether no error lies in the block of a config that has this path."""
        return not any(error.place.startswith(block) for error in self.errors)

    def extend(self, other: Findings) -> None:
        self.errors += other.errors
        self.warnings += other.warnings
        self.notes += other.notes

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        """Records an `InputError` from the block, so that later checks still run."""
        try:
            yield
        except InputError as error:
            self.errors.append(error)

    def report(self) -> None:
        """Logs each note and warning once, then raises if there are errors."""
        for note in dict.fromkeys(self.notes):
            logger.info("%s", note)
        for warning in dict.fromkeys(self.warnings):
            logger.warning("%s", warning)
        raise_together(list({str(error): error for error in self.errors}.values()))
