"""Errors for faults in the user's input. Commands print them without a traceback."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence

# TensorFlow ends the message of a failed system call with the system's words.
_SYSTEM_WORDS = re.compile("|".join(re.escape(os.strerror(number)) for number in range(1, 125)))


class InputError(ValueError):
    """A fault in a config, file, flag or checkpoint: what is wrong, where, and the fix."""

    def __init__(self, problem: str, *, place: str = "", fix: str = "") -> None:
        self.problem, self.place, self.fix = problem, place, fix
        where = f"{place}: " if place else ""
        remedy = f"\n  Fix: {fix}" if fix else ""
        super().__init__(f"{where}{problem}{remedy}")


# Existing programs catch these faults by their built-in types.


class InputOSError(InputError, OSError):
    pass


class InputRuntimeError(InputError, RuntimeError):
    pass


class InputTypeError(InputError, TypeError):
    pass


class InputAssertionError(InputError, AssertionError):
    pass


class RunError(RuntimeError):
    """Work ended for a known reason outside the user's input, such as a full disk."""


def system_failure(error: BaseException) -> str:
    """The system's words, if `error` is from a failed system call of Python or of TensorFlow."""
    if isinstance(error, OSError):
        return error.strerror or ""
    tf = sys.modules.get("tensorflow")
    found = tf and isinstance(error, tf.errors.OpError) and _SYSTEM_WORDS.search(str(error))
    return found[0] if found else ""


def raise_together(errors: Sequence[InputError]) -> None:
    """Raises one error that lists all of `errors`, if there are any."""
    if len(errors) == 1:
        raise errors[0]
    if errors:
        listed = "".join(f"\n{number}. {error}" for number, error in enumerate(errors, 1))
        kinds = {type(error) for error in errors}
        kind = kinds.pop() if len(kinds) == 1 else InputError
        raise kind(f"{len(errors)} faults were found.{listed}")
